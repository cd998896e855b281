#include "formats/parallelcluster/patterns.h"

#include <algorithm>

#include "base/json_library.h"
#include "base/text.h"
#include "formats/spelling.h"

namespace neap::formats::parallelcluster::patterns {
namespace {

using Text = std::string_view;

constexpr Text digits = "0123456789";
constexpr Text hex_digits = "0123456789abcdef";
constexpr Text id_characters = "0123456789abcdefghijklmnopqrstuvwxyz";

bool consists_of(Text text, Text alphabet) { return !text.empty() && text.find_first_not_of(alphabet) == Text::npos; }

bool is_id(Text text, Text prefix, Text alphabet, std::size_t shortest, std::size_t longest) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return consists_of(text, alphabet) && text.size() >= shortest && text.size() <= longest;
}

bool is_long_id(Text text, Text prefix) { return is_id(text, prefix, id_characters, 17, 17); }
bool is_ec2_id(Text text, Text prefix) { return is_id(text, prefix, id_characters, 8, 8) || is_long_id(text, prefix); }

bool is_arn(Text text, std::initializer_list<Text> parts_in_order) {
  constexpr Text prefix = "arn:";
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  for (const Text part : parts_in_order) {
    const auto at = text.find(part);
    if (at == Text::npos) return false;
    text.remove_prefix(at + part.size());
  }
  return true;
}

bool is_secret_or_parameter(Text text) {
  return is_arn(text, {":secretsmanager:", ":", ":secret:"}) || is_arn(text, {":ssm:", ":", ":parameter/"});
}

bool is_lower_case_word(Text text, Text punctuation) { return is_word(text, punctuation) && text == lower_case(text); }

bool is_number_up_to(Text text, int most) {
  return consists_of(text, digits) && text.size() <= 3 && parse_integer(text) <= most;
}

bool is_address_range(Text text) {
  if (text.starts_with("pl-")) return is_word(text.substr(3), "");
  const auto halves = split(text, '/');
  const auto octets = split(halves.front(), '.');
  return halves.size() == 2 && is_number_up_to(halves.back(), 32) && octets.size() == 4 &&
         std::ranges::all_of(octets, [](Text octet) { return is_number_up_to(octet, 255); });
}

bool is_region_list(Text text) {
  return std::ranges::all_of(split(text, ','), [](Text region) { return is_lower_case_word(region, "-"); });
}

bool is_time_of_day(Text text) {
  return text.size() == 5 && text[2] == ':' && is_number_up_to(text.substr(0, 2), 23) &&
         is_number_up_to(text.substr(3), 59);
}

bool is_time_of_week(Text text) {
  return text.size() > 2 && text[0] >= '1' && text[0] <= '7' && text[1] == ':' && is_time_of_day(text.substr(2));
}

bool is_directory(Text text) {
  if (text.starts_with('/')) text.remove_prefix(1);
  const auto parts = split(text, '/');
  const auto starts_well = [](Text part) { return !part.empty() && part[0] != '.' && part[0] != '\\'; };
  return std::ranges::all_of(parts, starts_well) && !parts.front().contains('\\');
}

bool is_single_line_path(Text text) {
  const auto occurs = [&](Text line_end) { return text.contains(line_end); };
  constexpr Text line_ends[] = {"\n", "\r", "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};
  return !text.empty() && text.size() <= 4096 && std::ranges::none_of(line_ends, occurs);
}

// A line of authorized_keys may start with options.
bool is_public_key(Text text) {
  const auto words = words_of(text);
  const auto type = std::ranges::find_if(words, [](Text word) {
    return word.starts_with("ssh-") || word.starts_with("ecdsa-") || word.starts_with("sk-");
  });
  return words.end() - type >= 2 && type[1].starts_with("AAAA") &&
         std::ranges::none_of(trim(text), [](unsigned char c) { return c < ' '; });
}

}  // namespace

const Pattern access_point_id{"an EFS access point id", "fsap-0123456789abcdef0",
                              [](Text text) { return is_long_id(text, "fsap-"); }};
const Pattern backup_id{"a backup id", "backup-0123456789abcdef0",
                        [](Text text) { return is_id(text, "backup-", hex_digits, 8, Text::npos); }};
const Pattern efs_id{"an EFS file system id", "fs-0123456789abcdef0", [](Text text) { return is_ec2_id(text, "fs-"); }};
const Pattern file_cache_id{"a File Cache id", "fc-0123456789abcdef0",
                            [](Text text) { return is_id(text, "fc-", hex_digits, 8, 18); }};
const Pattern fsx_id{"an FSx file system id", "fs-0123456789abcdef0",
                     [](Text text) { return is_long_id(text, "fs-"); }};
const Pattern fsx_volume_id{"an FSx volume id", "fsvol-0123456789abcdef0",
                            [](Text text) { return is_id(text, "fsvol-", hex_digits, 17, 17); }};
const Pattern image_id{"an AMI id", "ami-0123456789abcdef0", [](Text text) { return is_ec2_id(text, "ami-"); }};
const Pattern security_group_id{"a security group id", "sg-0123456789abcdef0",
                                [](Text text) { return is_ec2_id(text, "sg-"); }};
const Pattern snapshot_id{"a snapshot id", "snap-0123456789abcdef0",
                          [](Text text) { return is_ec2_id(text, "snap-"); }};
const Pattern subnet_id{"a subnet id", "subnet-0123456789abcdef0",
                        [](Text text) { return is_ec2_id(text, "subnet-"); }};
const Pattern volume_id{"a volume id", "vol-0123456789abcdef0", [](Text text) { return is_ec2_id(text, "vol-"); }};

const Pattern instance_profile_arn{"the ARN of an instance profile", "arn:aws:iam::123456789012:instance-profile/name",
                                   [](Text text) { return is_arn(text, {":instance-profile/"}); }};
const Pattern policy_arn{"the ARN of a policy", "arn:aws:iam::123456789012:policy/name",
                         [](Text text) { return is_arn(text, {":policy/"}); }};
const Pattern role_arn{"the ARN of a role", "arn:aws:iam::123456789012:role/name",
                       [](Text text) { return is_arn(text, {":role/"}); }};
const Pattern secret_arn{"the ARN of a secret", "arn:aws:secretsmanager:us-east-1:123456789012:secret:name",
                         [](Text text) { return is_arn(text, {":secret"}); }};
const Pattern secret_or_parameter_arn{"the ARN of a secret or of an SSM parameter",
                                      "arn:aws:ssm:us-east-1:123456789012:parameter/name", is_secret_or_parameter};

const Pattern address_range{"an IPv4 range or a prefix list id", "203.0.113.0/24", is_address_range};
const Pattern bucket_name{"a bucket's name", "my-bucket", [](Text text) { return is_lower_case_word(text, "*-."); }};
const Pattern database_name{"a name of lower-case letters, digits and _", "slurm_accounting",
                            [](Text text) { return is_lower_case_word(text, "_"); }};
const Pattern directory{"a plain path of a directory", "/shared", is_directory};
const Pattern json_text{"JSON text", R"({"cluster": {}})", [](Text text) { return nlohmann::json::accept(text); }};
const Pattern parent_image{"an AMI id or an image's ARN", "ami-0123456789abcdef0",
                           [](Text text) { return text.starts_with("ami") || text.starts_with("arn"); }};
const Pattern public_key{"one public SSH key", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA ada", is_public_key};
const Pattern region_list{"regions between commas", "eu-west-1,us-east-2", is_region_list};
const Pattern single_line_path{"a path on one line", "/data", is_single_line_path};
const Pattern time_of_day{"a time of the form HH:MM", "03:30", is_time_of_day};
const Pattern time_of_week{"a weekday and time of the form D:HH:MM", "1:03:30", is_time_of_week};
const Pattern user_name{"a user name of up to 32 lower-case letters, digits and _.-", "ada", [](Text text) {
                          return is_lower_case_word(text, "_.-") && text.size() <= 32 &&
                                 (text[0] == '_' || text[0] >= 'a');
                        }};

}  // namespace neap::formats::parallelcluster::patterns
