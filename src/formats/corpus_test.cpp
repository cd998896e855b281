#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "formats/reference.h"
#include "formats/testing.h"
#include "spec/nodes.h"

namespace neap::formats {
namespace {

using testing::UnorderedElementsAreArray;

// The validators that a file would fail in ParallelCluster, as its findings name them.
std::set<std::string_view> broken_rules(const Reading& reading) {
  std::set<std::string_view> rules;
  for (const Finding& finding : reading.findings) {
    const std::string_view message = finding.message;
    if ((finding.code != "aws_limit" && finding.code != "parallelcluster_limit") || !message.ends_with("Validator)"))
      continue;
    rules.insert(message.substr(message.rfind('(') + 1, message.size() - message.rfind('(') - 2));
  }
  return rules;
}

TEST(Corpus, AgreesWithParallelCluster) {
  SHARED_FILE_OR_SKIP(verdicts, "parallelcluster/verdicts.tsv");
  const std::string table = read_file(verdicts).value();
  const auto rows = lines_of(table);
  for (const auto row : std::span(rows).subspan(1)) {
    const auto columns = split(row, '\t');
    const auto [file, verdict, scheduler, nodes, rule_errors] =
        std::tie(columns[0], columns[1], columns[3], columns[4], columns[8]);
    SCOPED_TRACE(file);
    const Reading reading = read_soundly(read_file(verdicts.parent_path() / file).value());
    // A placeholder passes the schema, but cannot be part of a host name.
    if (verdict == "reject" || scheduler == "awsbatch" || nodes.contains('<')) {
      EXPECT_FALSE(reading.spec);
      continue;
    }
    EXPECT_EQ(errors_in(reading), "");
    EXPECT_EQ(reading.format == image_format, scheduler.empty());
    EXPECT_EQ(fmt::format("{}", fmt::join(node_counts(reading.spec.value_or(Spec{})), " ")), nodes);
    auto rules = broken_rules(reading);
    EXPECT_EQ(rules.erase("ConfigSchemaValidator"), verdict == "accept-retired-os" ? 1 : 0);
    // The table leaves these out.
    for (const auto* rule : {"RegionValidator", "PlacementGroupNamingValidator", "SecurityGroupsAndSubnetValidator"})
      rules.erase(rule);
    EXPECT_THAT(rules, UnorderedElementsAreArray(words_of(rule_errors)));
  }
}

TEST(Corpus, AgreesWithTheToolkit) {
  SHARED_FILE_OR_SKIP(expected, "toolkit/expected.tsv");
  const std::string table = read_file(expected).value();
  const auto rows = lines_of(table);
  for (const auto row : std::span(rows).subspan(1)) {
    const auto columns = split(row, '\t');
    SCOPED_TRACE(columns[0]);
    const Reading reading =
        read_soundly(read_file(expected.parent_path() / "corpus" / columns[0]).value(),
                     {.vars = {fmt::format("{}", fmt::join(words_of(columns[1]), ","))}}, ProviderKind::local);
    ASSERT_EQ(errors_in(reading), "");
    EXPECT_THAT(node_counts(*reading.spec), UnorderedElementsAreArray(words_of(columns[2])));
    std::vector<std::string> hostlists;
    for (const Group& group : groups_of(*reading.spec)) {
      auto names = group.static_nodes;
      names.insert(names.end(), group.dynamic_nodes.begin(), group.dynamic_nodes.end());
      if (group.role == Role::compute) hostlists.push_back(hostlist_of(names));
    }
    EXPECT_THAT(hostlists, UnorderedElementsAreArray(words_of(columns[3])));
    for (const Partition& partition : reading.spec->scheduling.partitions)
      EXPECT_EQ(partition.is_default, partition.name == columns[4]);
    std::vector<std::string> mounts;
    for (const Mount& mount : reading.spec->mounts)
      mounts.push_back(fmt::format("{}:{}", mount.path, mount.kind == "filestore" ? "nfs" : mount.kind));
    EXPECT_THAT(mounts, UnorderedElementsAreArray(words_of(columns[5])));
    std::set<std::string_view> others;
    for (const Finding& finding : reading.findings) {
      if (finding.code == "unsupported" && finding.message.contains("the module "))
        others.insert(words_of(finding.message).at(6));
    }
    // The table takes these two for outsiders too, but a cluster on Google Cloud needs them.
    auto outsiders = words_of(columns[6]);
    std::erase_if(outsiders, [](std::string_view source) { return source.contains("/project/service-"); });
    EXPECT_THAT(others, UnorderedElementsAreArray(outsiders));
  }
}

TEST(Corpus, ABlueprintAndWhatGclusterExpandsItToAreOneCluster) {
  SHARED_FILE_OR_SKIP(golden, "toolkit/corpus/golden");
  const Extras extras{.vars = {"project_id=invalid-project,deployment_name=golden_copy_deployment"}};
  const Reading written = read_soundly(read_file(golden / "versioned_blueprint.yaml").value(), extras);
  const Reading expanded = read_soundly(read_file(golden / "versioned_blueprint.expanded.yaml").value());
  ASSERT_EQ(errors_in(written) + errors_in(expanded), "");
  EXPECT_EQ(written.spec->scheduling.partitions.size(), 7);
  EXPECT_TRUE(written.spec == expanded.spec);
  EXPECT_EQ(std::ranges::count(expanded.findings, "unused_module", &Finding::code), 0);
  for (const std::string name : {"igc_pkr", "igc_tf", "merge_flatten", "text_escape"}) {
    for (const char* ending : {".yaml", ".expanded.yaml"}) {
      EXPECT_EQ(errors_in(read_soundly(read_file(golden / (name + ending)).value(), extras)),
                "the blueprint has no Slurm controller, and neap makes only Slurm clusters\n")
          << name << ending;
    }
  }
}

TEST(References, AreThoseOfTheKeyTables) {
  for (const auto& [path, content] : reference_documents())
    EXPECT_TRUE(read_file(path) == content) << path << " is out of date: run make references";
}

TEST(Corpus, MutationsGiveFindingsAndNoCrash) {
  SHARED_FILE_OR_SKIP(corpus, "parallelcluster/corpus");
  const auto names = list_directory(corpus).value();
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const auto text = mutated(read_file(corpus / names[random() % names.size()]).value(), random);
    SCOPED_TRACE(text);
    read_soundly(text);
  }
}

}  // namespace
}  // namespace neap::formats
