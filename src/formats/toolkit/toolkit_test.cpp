#include "base/text.h"
#include "formats/toolkit/module_types.h"
#include "formats/toolkit/testing.h"

namespace neap::formats::toolkit {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

Spec spec_of(const Sketch& sketch, const Extras& extras = {}) {
  const Reading reading = read_soundly(sketch.text(), with_shapes(extras), ProviderKind::local);
  EXPECT_EQ(errors_in(reading), "");
  return reading.spec.value_or(Spec{});
}

Nodeset nodeset_of(const Sketch& sketch, const Extras& extras = {}) {
  return spec_of(sketch, extras).scheduling.partitions.at(0).nodesets.at(0);
}

TEST(Blueprints, HaveTheToolkitsNamesAndDefaults) {
  const Nodeset nodeset{.name = "1",
                        .machine = {.instance_types = {"c2-standard-60"}},
                        .static_nodes = {"mylonglabn-1-", 0, 0},
                        .dynamic_nodes = {"mylonglabn-1-", 0, 10},
                        .multithreading = false,
                        .schedulable_memory_mib = 32768 - 400 - 30 * 32};
  const Spec spec = spec_of({});
  EXPECT_THAT(spec.scheduling.partitions, ElementsAre(Partition{.name = "p",
                                                                .exclusive = true,
                                                                .nodesets = {nodeset},
                                                                .settings = {{"DefMemPerCPU", "7852"}},
                                                                .powers_down_on_idle = true}));
  EXPECT_THAT(
      spec.login_pools,
      ElementsAre(LoginPool{.name = "mylonglabn-log-in", .count = 1, .machine = {{"c2-standard-4"}}, .digits = 3}));
  EXPECT_EQ(spec.name.text(), "1-my-long-lab-name");
  EXPECT_EQ(spec.gcp, GcpSettings{});
  EXPECT_EQ(spec.scheduling.controller_name, "mylonglabn-controller");
  EXPECT_EQ(spec.scheduling.idle_time, 300s);
  EXPECT_EQ(spec.scheduling.boot_timeout, 300s);
  EXPECT_EQ(nodeset_of({.nodeset = "node_count_static: '2'"}).dynamic_nodes, (NodeRange{"mylonglabn-1-", 2, 10}));
}

TEST(Blueprints, TakeAValueFromTheFirstPlaceThatHasOne) {
  const auto count = [](const Sketch& sketch, const Extras& extras = {}) {
    return nodeset_of(sketch, extras).dynamic_nodes.count;
  };
  const Sketch by_variable{.vars = "node_count_dynamic_max: '$(vars.later)', later: 2"};
  Extras overrides{.deployment_path = "d.yaml", .deployment = "vars: {later: 3}"};
  EXPECT_EQ(count(by_variable), 2);
  EXPECT_EQ(count(by_variable, overrides), 3);
  overrides.vars = {"later=9", R"x("list=[4,5]",later=$(vars.list[1]))x"};
  EXPECT_EQ(count(by_variable, overrides), 5);
  EXPECT_EQ(count({.vars = by_variable.vars, .nodeset = "node_count_dynamic_max: 6"}, overrides), 6);
}

TEST(Blueprints, UseFeedsListsFromAllAndOtherInputsFromTheFirst) {
  Sketch sketch{.more = filestore("a", "/a/b") + filestore("b", "/a") + filestore("all", "/home") +
                        script("s", "{type: shell, destination: x, content: first}") +
                        script("t", "{type: shell, destination: x, content: second}"),
                .nodeset_uses = "a, b, s, t",
                .controller_uses = "all"};
  EXPECT_THAT(spec_of(sketch).mounts, ElementsAre(Mount{"b", "/a", "filestore", Deletion::keep, {"p/1"}},
                                                  Mount{"a", "/a/b", "filestore", Deletion::keep, {"p/1"}},
                                                  Mount{"all", "/home", "filestore"}));
  EXPECT_THAT(read_soundly(sketch.text()).generated,
              ElementsAre(testing::Pair("N_1.startup_script", HasSubstr("first"))));
  sketch.nodeset = "network_storage: []";
  EXPECT_EQ(spec_of(sketch).mounts.size(), 1);
}

TEST(Blueprints, ANodesetLivesInItsFirstPartition) {
  const Spec spec = spec_of(
      {.partition = "suspend_time: -1, partition_conf: {DefMemPerCPU: null, ResumeTimeout: 900}",
       .more = module("q", "compute/schedmd-slurm-gcp-v6-partition", "use: [N_1], settings: {partition_name: q}"),
       .controller_uses = "q"});
  const auto& partitions = spec.scheduling.partitions;
  EXPECT_EQ(partitions.at(0).settings, (SlurmSettings{{"SuspendTime", "INFINITE"}, {"ResumeTimeout", "900"}}));
  EXPECT_EQ(
      partitions.at(1),
      (Partition{
          "q", false, true, {}, {{"DefMemPerCPU", "7852"}, {"ResumeTimeout", "300"}}, {"mylonglabn-1-[0-9]"}, true}));
  EXPECT_EQ(spec.scheduling.boot_timeout, 900s);
}

TEST(Blueprints, OnlyALocalClusterNeedsNoProject) {
  const std::string text = Sketch{.vars = "project_id: "}.text();
  EXPECT_TRUE(read_cluster("f", text, ProviderKind::local).spec);
  EXPECT_EQ(errors_in(read_soundly(text)), "vars.project_id has no value\n");
  EXPECT_EQ(problems_in(read_soundly(Sketch{.vars = "region: "}.text())).size(), 1);
  EXPECT_THAT(errors_in(read_cluster("f", Sketch{}.text(), ProviderKind::aws)), HasSubstr("cannot run on AWS"));
}

TEST(Blueprints, EachFaultGetsOneFindingAtItsLine) {
  constexpr auto error = Severity::error;
  constexpr auto warning = Severity::warning;
  const std::string later = "- group: h\n  modules:\n" + filestore("fs", "/a");
  const std::string block =
      "  - id: s\n    source: modules/scripts/startup-script\n    settings:\n      runners:\n      - type: shell\n"
      "        destination: x\n        content: |\n\n          a\n          b $(date)";
  const std::tuple<Sketch, Severity, std::string, int, std::string> cases[] = {
      {{.top = "validator: []"}, error, "unknown_key", 12, "did you mean validators?"},
      {{.top = "Neap: {Provider: locl}"}, error, "bad_value", 12, "did you mean local?"},
      {{.nodeset = "machine_typ: a"}, error, "unknown_key", 7, "did you mean machine_type?"},
      {{.nodeset = "machine_type: '$(vars.zon)'"}, error, "bad_reference", 7, "did you mean zone?"},
      {{.nodeset = "tags: '$(net.network_nam)'"}, error, "bad_reference", 7, "did you mean network_name?"},
      {{.nodeset = "node_count_static: few"}, error, "wrong_type", 7, "a number"},
      {{.nodeset = "node_count_static: 1.5"}, error, "bad_value", 7, "not whole"},
      {{.nodeset = "disk_size_gb: 1TB"}, error, "wrong_type", 7, "write 1024, without a unit"},
      {{.nodeset = "use: [net]"}, error, "unknown_key", 7, "indent it less"},
      {{.more = module("fs", "file-system/filestore", "use: [net], local_mount: /a")},
       error,
       "unknown_key",
       11,
       "under settings"},
      {{.top = "modules: []"}, error, "unknown_key", 12, "a key of a group; indent it further"},
      {{.more = module("old", "compute/schedmd-slurm-gcp-v5-partition", "use: [N_1]"), .controller_uses = "old"},
       error,
       "mixed_versions",
       11,
       "community/modules/compute/schedmd-slurm-gcp-v6-partition"},
      {{.vars = "project_id: YOUR_PROJECT"}, error, "placeholder", 2, "never filled in"},
      {{.vars = "project_id: My-Lab"}, error, "bad_name", 2, "gcloud projects list"},
      {{.more =
            module("fs", "file-system/filestore", "use: [net], settings: {size_gb: 1024, filestore_tier: BASIC_SSD}")},
       error,
       "bad_value",
       11,
       "at least 2560"},
      {{.nodeset = "node_count_static: -1"}, error, "bad_value", 7, "from 0"},
      {{.nodeset = "node_count_static: 100000, enable_placement: false"}, error, "too_many_nodes", 7, "100000"},
      {{.nodeset = "disk_size_gb: <size>"}, error, "placeholder", 7, "never filled in"},
      {{.nodeset = "node_conf: {State: UP}"}, error, "reserved_slurm_setting", 7, "State"},
      {{.nodeset_uses = "nett"}, error, "bad_reference", 7, "did you mean net?"},
      {{.vars = "project_id: <project>"}, error, "placeholder", 2, "never filled in"},
      {{.vars = "deployment_name: My Lab"}, error, "bad_name", 2, "label"},
      {{.vars = "zone: '$(vars.region)', region: '$(vars.zone)'"}, error, "bad_reference", 2, "depends on itself"},
      {{.vars = "zone: '$(net.network_id)'"}, error, "bad_reference", 2, "refers to the module"},
      {{.partition = "partition_name: a b"}, error, "bad_name", 8, "host name"},
      {{.partition = "partition_name: null"}, error, "missing_key", 8, "p has no partition_name"},
      {{.more = filestore("net", "/a")}, error, "duplicate_name", 11, "line 6"},
      {{.more = filestore("fs", "/etc"), .controller_uses = "fs"}, error, "reserved_mount_dir", 11, "/etc"},
      {{.more = filestore("a", "/a") + filestore("b", "/a/"), .controller_uses = "b, a"},
       error,
       "duplicate_mount_dir",
       12,
       "as is a"},
      {{.more = later, .controller_uses = "fs"}, error, "bad_reference", 10, "later group"},
      {{.more = script("s", "{type: shel, destination: x, content: y}")},
       error,
       "bad_value",
       11,
       "did you mean shell?"},
      {{.more = script("s", "{type: data, destination: x}")}, error, "missing_key", 11, "neither"},
      {{.more = block}, error, "bad_expression", 20, R"(write \$()"},
      {{.nodeset = "node_conf: {Wieght: 2}"}, warning, "unknown_slurm_setting", 7, "did you mean Weight?"},
      {{.vars = "machine_typ: a"}, warning, "unused_variable", 2, "machine_typ"},
      {{.nodeset_uses = "Log_in"}, warning, "unused_module", 7, "takes nothing"},
      {{.partition = "partition_name: My_p"}, warning, "toolkit_limit", 8, "My_p"},
      {{.nodeset = "node_count_static: '$(net.nat_ips)'"}, warning, "unsupported", 7, "the output nat_ips of net"},
      {{.more = module("vm", "compute/vm-instance", "use: [net]")}, warning, "unsupported", 11, "vm-instance"},
      {{.more = module("fs", "file-system/filestor", "")},
       warning,
       "unsupported",
       11,
       "did you mean file-system/filestore?"},
      {{.more = "  - {id: own, source: ./modules/network/vpc, settings: {deployment_name: own}}"},
       warning,
       "unsupported",
       11,
       "built-in"},
      {{.more = module("d", "scheduler/schedmd-slurm-gcp-v6-controller", "use: [net]")},
       warning,
       "unsupported",
       11,
       "second cluster"},
  };
  for (const auto& [sketch, severity, code, line, words] : cases) {
    SCOPED_TRACE(sketch.text());
    const auto problems = problems_in(read_soundly(sketch.text()));
    EXPECT_EQ(problems.size(), 1);
    for (const Finding& problem : problems) {
      EXPECT_EQ(std::tuple(problem.severity, problem.code, problem.place->line), std::tuple(severity, code, line))
          << problem.message;
      EXPECT_THAT(problem.message + "; " + problem.fix, HasSubstr(words));
    }
  }
}

TEST(Blueprints, FindingsNameTheOverrideThatTheyAreAbout) {
  const Extras extras{
      .vars = {"oops", "node_count_static=x"}, .deployment_path = "d.yaml", .deployment = "vars:\n  zone:\n"};
  std::vector<std::string> places;
  for (const Finding& each : problems_in(read_soundly(Sketch{}.text(), extras)))
    places.push_back(fmt::format("{}:{} {}", each.place->path, each.place->line, each.code));
  EXPECT_THAT(places,
              ElementsAre("--vars node_count_static:1 wrong_type", "--vars oops:1 bad_vars", "d.yaml:2 null_value"));
}

TEST(Blueprints, VariablesThatMultiplyOrNestAreRefused) {
  for (const auto* const form : {"['$(vars.v{0})', '$(vars.v{0})']", "'$(vars.v{0})$(vars.v{0})'", "'$(vars.v{0})'"}) {
    std::string vars = "v1000: x";
    for (int i = 0; i < 1000; ++i) vars += fmt::format(", v{}: {}", i, fmt::format(fmt::runtime(form), i + 1));
    EXPECT_THAT(read_soundly(Sketch{.vars = vars}.text()).findings,
                Contains(Field(&Finding::code, "expression_too_large")));
  }
}

// Every module of one family, connected, with one more setting in the module `changed`.
std::string whole_family(bool v5, const ModuleType& changed, std::string_view setting) {
  std::string text =
      "blueprint_name: b\nvars: {deployment_name: d, project_id: p, region: r, zone: z, network_id: n, "
      "subnetwork_self_link: s}\n"
      "deployment_groups:\n- group: g\n  modules:\n";
  const auto add = [&](std::string_view id, std::string_view path, std::string_view uses, std::string_view settings) {
    text += module(
        id, path,
        fmt::format("use: [{}], settings: {{<<: {{{}}}, {}}}", uses, settings, path == changed.path ? setting : ""));
  };
  const bool is_storage = changed.role == ModuleRole::storage;
  std::string needs;
  for (const auto name : words_of(is_storage ? changed.required : "")) needs += fmt::format("{}: x, ", name);
  add("fs", is_storage ? changed.path : "file-system/filestore", "", needs);
  add("s", "scripts/startup-script", "", "");
  if (changed.role == ModuleRole::cloud) add("net", changed.path, "", "");
  if (v5) {
    add("n", "compute/schedmd-slurm-gcp-v5-node-group", "", "");
    add("p", "compute/schedmd-slurm-gcp-v5-partition", "n, s", "partition_name: p");
    add("c", "scheduler/schedmd-slurm-gcp-v5-controller", "p, fs, s", "");
    add("l", "scheduler/schedmd-slurm-gcp-v5-login", "c, s", "");
    return text;
  }
  add("n", "compute/schedmd-slurm-gcp-v6-nodeset", "", "");
  add("t", "compute/schedmd-slurm-gcp-v6-nodeset-tpu", "", "node_count_static: 1");
  add("p", "compute/schedmd-slurm-gcp-v6-partition", "n, t", "partition_name: p");
  add("l", "scheduler/schedmd-slurm-gcp-v6-login", "", "");
  add("c", "scheduler/schedmd-slurm-gcp-v6-controller", "p, l, fs, s", "login_startup_script: x");
  return text;
}

std::string sample_for(std::string_view name, const Input& input) {
  if (input.kind == Kind::flag) return input.default_value.text() == "true" ? "false" : "true";
  if (input.kind == Kind::number) return "7";
  if (name.ends_with("network_storage")) return "[{local_mount: /x}]";
  if (name.ends_with("log_scripts")) return "[{filename: x, content: x}]";
  if (name == "runners") return "[{type: data, destination: x, content: x}]";
  if (name == "guest_accelerator" || name == "gpu") return "[{type: x, count: 1}]";
  if (name == "nodeset_dyn") return "[{nodeset_name: x}]";
  if (name == "local_mounts") return "[/x]";
  if (input.kind == Kind::list) return "[]";
  if (name.ends_with("_conf")) return "{A: b}";
  if (name == "cloudsql") return "{server_ip: x, user: x, password: x, db_name: x}";
  if (name == "cloud_parameters") return "{resume_rate: 7}";
  if (name == "advanced_machine_features") return "{threads_per_core: 2}";
  if (name == "local_ssd_filesystem") return "{mountpoint: /x}";
  return name == "local_mount" ? "/x" : "y";
}

TEST(Blueprints, NoSettingIsDroppedSilently) {
  for (const ModuleType& type : module_types) {
    const bool v5 = type.path.contains("v5");
    const Reading before = read_soundly(whole_family(v5, type, ""), {}, ProviderKind::local);
    if (type.role == ModuleRole::cloud) {
      EXPECT_THAT(before.findings,
                  Contains(Field(&Finding::message,
                                 AllOf(HasSubstr("net"), testing::AnyOf(HasSubstr(type.path), HasSubstr("has no"))))));
      continue;
    }
    ASSERT_EQ(errors_in(before), "") << type.path;
    for (const auto& [name, input] : inputs_of(type)) {
      const Reading after = read_soundly(whole_family(v5, type, fmt::format("{}: {}", name, sample_for(name, input))),
                                         {}, ProviderKind::local);
      const auto is_new = [&](const Finding& each) {
        return std::ranges::count(before.findings, each.message, &Finding::message) == 0;
      };
      const auto is_its_note = [&](const Finding& each) {
        return each.message.contains(fmt::format(".{} is not rehearsed", name));
      };
      const bool has_effect = after.spec != before.spec || after.generated != before.generated ||
                              std::ranges::any_of(after.findings, is_new);
      EXPECT_TRUE(input.is_honoured ? has_effect : std::ranges::any_of(after.findings, is_its_note))
          << type.path << " " << name;
    }
  }
}

TEST(Blueprints, TheTableHasEveryPublishedInputAndOutput) {
  SHARED_FILE_OR_SKIP(tables, "toolkit");
  for (const std::string name : {"modules.tsv", "outputs.tsv"}) {
    const std::string table = read_file(tables / name).value();
    for (const auto row : lines_of(table)) {
      const auto columns = split(row, '\t');
      const ModuleType* type = identify(columns[0]).type;
      if (type == nullptr) continue;
      if (name == "outputs.tsv") {
        EXPECT_THAT(words_of(type->outputs), Contains(columns[1])) << row;
        continue;
      }
      ASSERT_TRUE(inputs_of(*type).contains(columns[1])) << row;
      const std::string& fallback = inputs_of(*type).at(columns[1]).default_value.text();
      EXPECT_TRUE(fallback.empty() || fallback == columns[3] || '"' + fallback + '"' == columns[3]) << row;
    }
  }
}

TEST(Blueprints, NameAMisspeltFieldInsideASetting) {
  for (const auto& [setting, meant] :
       {std::pair{"guest_accelerator: [{type: x, cont: 1}]", "count"},
        std::pair{"advanced_machine_features: {thread_per_core: 2}", "threads_per_core"}}) {
    EXPECT_THAT(read_soundly(Sketch{.nodeset = setting}.text(), with_shapes()).findings,
                Contains(testing::AllOf(Field(&Finding::code, "unknown_key"), Field(&Finding::fix, HasSubstr(meant)))));
  }
}

TEST(Blueprints, RunScriptsThatWereSavedOnWindows) {
  const auto with = [](std::string_view content, std::string_view type = "shell") {
    const Sketch sketch{
        .controller = fmt::format(R"(login_startup_script: "{0}", prolog_scripts: [{{filename: a, content: "{0}"}}])",
                                  type == "shell" ? content : "x"),
        .more = script("s", fmt::format(R"({{type: {}, destination: a, content: "{}"}})", type, content)),
        .nodeset_uses = "s"};
    return read_soundly(sketch.text()).generated;
  };
  EXPECT_EQ(with(R"(\uFEFF#!/bin/sh\r\ntrue\r\n)"), with(R"(#!/bin/sh\ntrue\n)"));
  EXPECT_NE(with(R"(#!/bin/sh\n\0\r\n)"), with(R"(#!/bin/sh\n\0\n)"));
  EXPECT_NE(with(R"(a\r\n)", "data"), with(R"(a\n)", "data"));
}

TEST(Blueprints, MutationsGiveFindingsAndNoCrash) {
  const std::string example = read_file("examples/blueprint.yaml").value();
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::string text = mutated(example, random);
    SCOPED_TRACE(text);
    read_soundly(text);
  }
}

}  // namespace
}  // namespace neap::formats::toolkit
