#include "formats/toolkit/gcp/installers.h"

#include <algorithm>

#include "base/text.h"
#include "formats/spelling.h"
#include "formats/toolkit/scripts.h"

namespace neap::formats::toolkit {
namespace {

// Its arguments are a package's names on Debian and on Red Hat.
constexpr std::string_view package_function = R"(package() {
  if command -v apt-get >/dev/null; then
    apt-get -q update && DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=120 install "$1"
  else
    yum -y install "$2"
  fi
}
)";

std::string proxy_commands(const Fields& inputs) {
  const std::string proxy = inputs.text("http_proxy").value_or("");
  if (proxy.empty()) return {};
  const std::string direct =
      inputs.text("http_no_proxy").value_or(".google.com,.googleapis.com,metadata.google.internal,localhost,127.0.0.1");
  return write_file("/etc/profile.d/http_proxy.sh",
                    fmt::format("export http_proxy={0} https_proxy={0} no_proxy={1} NO_PROXY={1}\n", shell_quote(proxy),
                                shell_quote(direct))) +
         ". \"$file\"\n";
}

// The values that Google recommends for Cloud RDMA.
std::string fabric_commands(const Fields& inputs) {
  if (!inputs.flag("set_ofi_cloud_rdma_tunables").value_or(false)) return {};
  return write_file("/etc/profile.d/set_ofi_cloud_rdma_tunables.sh",
                    "export FI_PROVIDER='verbs;ofi_rxm' FI_OFI_RXM_USE_RNDV_WRITE=0 FI_VERBS_INLINE_SIZE=39 "
                    "FI_UNIVERSE_SIZE=1024\nexport I_MPI_FABRICS=shm:ofi I_MPI_ADJUST_ALLTOALL=1 "
                    "I_MPI_ADJUST_IALLTOALL=1 I_MPI_ADJUST_BCAST=4 I_MPI_ADJUST_IBCAST=1\n");
}

std::string monitoring_commands(const Fields& inputs) {
  std::string commands;
  const auto add = [&](std::string_view agent) {
    commands += fmt::format(
        "curl -fsSLO https://dl.google.com/cloudagents/add-{0}-agent-repo.sh\nbash add-{0}-agent-repo.sh "
        "--also-install\n",
        agent);
  };
  if (inputs.flag("install_cloud_ops_agent").value_or(false)) add("google-cloud-ops");
  if (inputs.flag("install_stackdriver_agent").value_or(false)) {
    add("monitoring");
    add("logging");
  }
  return commands;
}

std::optional<bool> ansible_setting(const Fields& inputs) {
  return inputs.flag(inputs.has("install_ansible") ? "install_ansible" : "prepend_ansible_installer");
}

std::string ansible_commands(const Fields& inputs) {
  if (!installs_ansible(inputs)) return {};
  // Unless the blueprint asks for one in that place, the image's own will do.
  const bool is_asked = ansible_setting(inputs).has_value() || inputs.has("ansible_virtualenv_path");
  return fmt::format(R"(venv={}
if [ ! -x "$venv/bin/ansible-playbook" ]{}; then
  python3 -m venv "$venv" || {{ package python3-venv python3 && python3 -m venv "$venv"; }}
  "$venv/bin/python3" -m pip install --upgrade pip
  "$venv/bin/python3" -m pip install ansible
fi
for tool in ansible ansible-galaxy ansible-playbook ansible-pull; do
  command -v $tool >/dev/null || [ ! -x "$venv/bin/$tool" ] || ln -sf "$venv/bin/$tool" /usr/bin/
done
)",
                     shell_quote(inputs.text("ansible_virtualenv_path").value_or("/usr/local/ghpc-venv")),
                     is_asked ? "" : " && ! command -v ansible-playbook >/dev/null");
}

// Another script of the same node may have done it.
std::string local_ssd_commands(const Fields& disks) {
  const std::string path = disks.text("mountpoint").value_or("");
  if (path.empty()) return {};
  return fmt::format(R"sh(place={} kind={}
disks=($(find /dev/disk/by-id -name 'google-local-*ssd-*' ! -name '*-part*' 2>/dev/null | sort))
if [ ${{#disks[@]}} -gt 0 ] && ! mountpoint -q -- "$place"; then
  device=${{disks[0]}}
  if [ ${{#disks[@]}} -gt 1 ]; then
    device=/dev/md/localssd
    command -v mdadm >/dev/null || package mdadm mdadm
    [ -e $device ] || mdadm --create $device --run --homehost=any --level=0 --raid-devices=${{#disks[@]}} "${{disks[@]}}"
  fi
  blkid "$device" >/dev/null || mkfs -t "$kind" "$device"
  mkdir -p -- "$place"
  mount -t "$kind" -o discard -- "$device" "$place"
  echo "$device ${{place// /\\040}} $kind discard,nofail 0 0" >>/etc/fstab
fi
)sh",
                     shell_quote(path), shell_quote(disks.text("fs_type").value_or("ext4")));
}

std::string lustre_commands(const Fields& lustre) {
  constexpr int usual_port = 988;
  lustre.expect_only({"enabled", "port"});
  const int port = lustre.integer("port", 1, 65535).value_or(usual_port);
  if (!lustre.flag("enabled").value_or(false) || port == usual_port) return {};
  return write_file("/etc/modprobe.d/lnet.conf", fmt::format("options lnet accept_port={}\n", port));
}

std::string ssh_commands(const Fields& inputs) {
  const auto is_pattern = [](std::string_view text) { return is_word(text, "*?!.-_:"); };
  const auto patterns = inputs.strings("configure_ssh_host_patterns", is_pattern, "a pattern of hosts, such as hpc*");
  if (patterns.empty()) return {};
  return fmt::format("printf 'Host %s\\n  StrictHostKeyChecking no\\n' {} >>/etc/ssh/ssh_config\n",
                     shell_command(patterns)) +
         write_file("/etc/profile.d/ssh-between-nodes.sh", R"(if [ ! -e ~/.ssh/id_rsa ] && [ -w ~ ]; then
  (umask 077 && mkdir -p ~/.ssh && ssh-keygen -q -t rsa -N '' -f ~/.ssh/id_rsa &&
    cat ~/.ssh/id_rsa.pub >>~/.ssh/authorized_keys) </dev/null
fi
)");
}

std::string docker_commands(const Fields& inputs) {
  const Fields docker = inputs.section("docker");
  docker.expect_only({"enabled", "world_writable", "daemon_config"});
  if (!docker.flag("enabled").value_or(false) && !inputs.flag("install_docker").value_or(false)) return {};
  std::string commands = R"(if ! command -v docker >/dev/null; then
  curl -fsSL -o get-docker.sh https://get.docker.com
  sh get-docker.sh
fi
)";
  if (const std::string config = docker.text("daemon_config").value_or(""); !config.empty())
    commands += write_file("/etc/docker/daemon.json", config);
  if (docker.flag("world_writable").value_or(false) || inputs.flag("enable_docker_world_writable").value_or(false))
    commands += write_file("/etc/systemd/system/docker.socket.d/world-writable.conf", "[Socket]\nSocketMode=0666\n");
  return commands + "systemctl daemon-reload\nsystemctl enable docker\nsystemctl restart docker.socket docker\n";
}

// Only systemd-networkd lets a boot go on before every interface is up.
std::string network_wait_commands(const Fields& inputs) {
  if (!inputs.flag("enable_gpu_network_wait_online").value_or(false)) return {};
  return "if systemctl -q is-active systemd-networkd; then\n"
         "  /usr/lib/systemd/systemd-networkd-wait-online -o routable --timeout=180 || echo 'not every interface is "
         "up'\n"
         "fi\n";
}

}  // namespace

bool installs_ansible(const Fields& inputs) {
  const auto is_playbook = [](const Fields& runner) { return runner.value()["type"].text() == "ansible-local"; };
  return ansible_setting(inputs).value_or(std::ranges::any_of(inputs.records("runners"), is_playbook));
}

std::string installer_commands(const Fields& inputs, const std::string& after_local_ssd) {
  const std::string commands = proxy_commands(inputs) + fabric_commands(inputs) + monitoring_commands(inputs) +
                               ansible_commands(inputs) + local_ssd_commands(inputs.section("local_ssd_filesystem")) +
                               after_local_ssd + lustre_commands(inputs.section("managed_lustre")) +
                               ssh_commands(inputs) + docker_commands(inputs) + network_wait_commands(inputs);
  return commands.empty() ? "" : fmt::format("{}{}", package_function, commands);
}

std::string client_installer(std::string_view fs_type) {
  if (fs_type == "nfs")
    return fmt::format("#!/bin/bash\n{}command -v mount.nfs >/dev/null || package nfs-common nfs-utils\n",
                       package_function);
  if (fs_type.empty()) return "true\n";
  // Their packages are in no distribution, and the Toolkit's Slurm images have them.
  return fmt::format(
      "#!/bin/sh\ncommand -v {0} >/dev/null && exit\necho 'the image lacks {0}: use one that has it'\nexit 1\n",
      fs_type == "lustre" ? "mount.lustre" : fs_type);
}

}  // namespace neap::formats::toolkit
