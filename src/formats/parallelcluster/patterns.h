#pragma once

#include "formats/parallelcluster/key.h"

namespace neap::formats::parallelcluster::patterns {

extern const Pattern access_point_id;
extern const Pattern backup_id;
extern const Pattern efs_id;
extern const Pattern file_cache_id;
extern const Pattern fsx_id;
extern const Pattern fsx_volume_id;
extern const Pattern image_id;
extern const Pattern security_group_id;
extern const Pattern snapshot_id;
extern const Pattern subnet_id;
extern const Pattern volume_id;

extern const Pattern instance_profile_arn;
extern const Pattern policy_arn;
extern const Pattern role_arn;
extern const Pattern secret_arn;
extern const Pattern secret_or_parameter_arn;

extern const Pattern address_range;
extern const Pattern bucket_name;
extern const Pattern database_name;
extern const Pattern directory;
extern const Pattern json_text;
extern const Pattern parent_image;
extern const Pattern public_key;
extern const Pattern region_list;
extern const Pattern single_line_path;
extern const Pattern time_of_day;
extern const Pattern time_of_week;
extern const Pattern user_name;

}  // namespace neap::formats::parallelcluster::patterns
