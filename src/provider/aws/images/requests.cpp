#include "provider/aws/images/requests.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "net/encoding.h"
#include "provider/aws/marks.h"
#include "provider/cloud/value.h"

namespace neap::provider::aws {
namespace {

constexpr std::size_t bucket_digits = 16;
constexpr std::size_t longest_bucket_name = 63;

}  // namespace

std::string image_bucket_name(std::string_view account, std::string_view region, const ImageName& name) {
  const std::string digits = sha256_hex(fmt::format("{}/{}/{}", account, region, name)).substr(0, bucket_digits);
  std::string bucket = fmt::format("{}{}-{}", image_bucket_prefix, digits, lower_case(name.text()));
  std::ranges::replace(bucket, '_', '-');
  return bucket.substr(0, bucket.find_last_not_of('-', longest_bucket_name - 1) + 1);
}

ImageName name_in_bucket(std::string_view bucket) {
  return ImageName(std::string(bucket.substr(std::min(bucket.size(), image_bucket_prefix.size() + bucket_digits + 1))));
}

// No cluster's name has an @.
std::string builder_path(std::string_view region, const ImageName& name) {
  return fmt::format("/neap/{}/image@{}/", region, name);
}

Tags image_marks(Tags tags, const ImageRecord& record) {
  tags.emplace("Name", record.name.text());
  tags[mark::image] = record.name.text();
  tags[mark::build] = record.token;
  return tags;
}

std::string builder_bucket_policy(std::string_view partition, std::string_view bucket, std::string_view role) {
  const std::string arn = fmt::format("arn:{}:s3:::{}", partition, bucket);
  const auto allowing = [&](const char* action, const std::string& resource) {
    return object({{"Effect", "Allow"},
                   {"Principal", "*"},
                   {"Action", action},
                   {"Resource", resource},
                   {"Condition", object({{"ArnEquals", object({{"aws:PrincipalArn", std::string(role)}})}})}});
  };
  const Value::List statements{allowing("s3:ListBucket", arn), allowing("s3:GetObject", arn + "/*"),
                               allowing("s3:PutObject", fmt::format("{}/{}/*", arn, store_key::reports))};
  return object({{"Version", "2012-10-17"}, {"Statement", statements}}).dump();
}

Parameters builder_request(const ImageRecord& record, const std::string& profile, const std::string& user_data) {
  const ImageRecipe& recipe = record.recipe;
  const AwsImageSettings& aws = recipe.aws;
  Parameters request{{"ImageId", recipe.parent},
                     {"InstanceType", recipe.instance_type},
                     {"MinCount", "1"},
                     {"MaxCount", "1"},
                     {"ClientToken", record.token},
                     {"IamInstanceProfile.Arn", profile},
                     {"MetadataOptions.HttpTokens", aws.allows_imds_v1 ? "optional" : "required"},
                     {"InstanceInitiatedShutdownBehavior", "stop"},
                     {"UserData", net::base64_encode(user_data)},
                     {"BlockDeviceMapping.1.DeviceName", aws.root_device}};
  Parameters disk{
      {"VolumeType", "gp3"}, {"VolumeSize", std::to_string(recipe.disk_gib)}, {"DeleteOnTermination", "true"}};
  if (aws.encrypted) disk["Encrypted"] = "true";
  if (!aws.key.empty()) disk["KmsKeyId"] = aws.key;
  add_members(request, "BlockDeviceMapping.1.Ebs", disk);
  if (!aws.subnet.empty()) request["SubnetId"] = aws.subnet;
  add_list(request, "SecurityGroupId", aws.groups);
  const Tags tags = image_marks(aws.build_tags, record);
  add_tag_specifications(request, {{"instance", tags}, {"volume", tags}, {"network-interface", tags}});
  return request;
}

// EC2 lets no two of an account's images have one name, so a repeat makes no second.
Parameters capture_request(const ImageRecord& record, const std::string& instance) {
  const AwsImageSettings& aws = record.recipe.aws;
  std::string time = format_time(record.started);
  std::ranges::replace(time, ':', '-');
  Parameters request{{"InstanceId", instance},
                     {"Name", fmt::format("{} {}", aws.name.empty() ? record.name.text() : aws.name, time)},
                     {"Description", record.description()}};
  const Tags tags = image_marks(aws.image_tags, record);
  add_tag_specifications(request, {{"image", tags}, {"snapshot", tags}});
  return request;
}

}  // namespace neap::provider::aws
