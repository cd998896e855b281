"""What `make install` puts in place, tried with the real shells and man."""

import os
import re
import subprocess

import pytest
from rig import PROGRAM, ROOT

# Each prints the words that the shell offers for the line in $LINE.
BASH = """read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *' ' ]] && COMP_WORDS+=(''); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
. "share/bash-completion/completions/${COMP_WORDS[0]}"; read -ra registered < <(complete -p "${COMP_WORDS[0]}")
"${registered[2]}"; printf '%s\\n' "${COMPREPLY[@]}" """
FISH = "set fish_complete_path share/fish/vendor_completions.d; complete -C $LINE | cut -f1"
# zsh completes only on a terminal. The line is printed once it has been completed.
ZSH = """zmodload zsh/zpty; zpty z zsh -f -i
zpty -w z 'fpath=($PWD/share/zsh/site-functions /usr/share/zsh/functions/Completion/{,Base,Unix,Zsh})'
zpty -w z 'autoload compinit; compinit -uD'
zpty -w z 'show() { print -r -- "<<""$BUFFER>>"; exit }; zle -N show; bindkey "^G" show; print "REA""DY"'
zpty -r z seen '*READY*'; zpty -wn z "$LINE"$'\\t\\a'; zpty -r z seen '*<<*>>*'
seen=${${seen##*<<}%%>>*}; print -r -- ${${=seen}[-1]}"""
LINES = {
    "neap leftov": "leftovers",
    "neap up --skip-can": "--skip-canaries",
    "neap up --provider g": "gcp",
    "neap up clus": "cluster.yaml",
    "neap status --json he": "hello",
    "neap image bu": "build",
    "neap image check lab --for clus": "cluster.yaml",
    "neap pcluster export-c": "export-cluster-logs",
    "pcluster update-compute-fleet -n hello --status STO": "STOP_REQUESTED",
    "pcluster ssh -n h": "hello",
    "ghpc deploy --auto": "--auto-approve",
}


def install(root, *links):
    return subprocess.run(
        [ROOT / "scripts/install.sh", PROGRAM, root, *links], capture_output=True, text=True, check=True
    )


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("prefix")
    install(root, "pcluster", "ghpc")
    (root / "cluster.yaml").touch()
    (root / "home/local/hello").mkdir(parents=True)
    return root


@pytest.mark.parametrize(
    ("shell", "script"), [("bash", BASH), ("fish", FISH), ("zsh", ZSH)], ids=["bash", "fish", "zsh"]
)
def test_a_shell_completes_verbs_flags_choices_files_and_clusters(prefix, shell, script):
    environment = {
        "PATH": f"{prefix}/bin:/usr/bin:/bin",
        "HOME": str(prefix),
        "NEAP_HOME": f"{prefix}/home",
        "TERM": "dumb",
    }
    for line, word in LINES.items():
        done = subprocess.run(
            [shell, "-c", script],
            cwd=prefix,
            env=environment | {"LINE": line},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (done.stdout.split(), done.stderr) == ([word], ""), line


def test_the_man_page_has_every_verb_and_flag_of_the_help(prefix):
    environment = {"MANPATH": f"{prefix}/share/man", "MANWIDTH": "200", "PATH": "/usr/bin:/bin"}
    page = subprocess.run(
        ["man", "--warnings=w", "pcluster"], env=environment, capture_output=True, text=True, check=True
    )
    assert page.stderr == ""

    def check(*verb):
        text = subprocess.run([PROGRAM, *verb, "--help"], capture_output=True, text=True, check=True).stdout
        listed = "".join(re.findall(r"^(?:Verbs|Subcommands|In place of other tools):\n((?: .*\n)*)", text, re.M))
        assert " ".join(["neap", *verb]) in page.stdout or listed
        assert [flag for flag in re.findall(r"--[a-z][-a-z0-9]+", text) if flag not in page.stdout + "--version"] == []
        return 1 + sum(check(*verb, each) for each in re.findall(r"^  ([a-z-]+)", listed, re.M))

    assert check() > 40


def test_every_link_of_the_installed_manual_leads_somewhere(prefix):
    pages = list((prefix / "share/doc/neap").rglob("*.md"))
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert len(links) > 50 and [each for each in links if not (each[0].parent / each[1]).exists()] == []


def test_links_are_offered_and_never_replace_a_real_tool(tmp_path):
    assert "LINKS=" in install(tmp_path).stderr and os.listdir(tmp_path / "bin") == ["neap"]
    (tmp_path / "bin/pcluster").write_text("the real one")
    for _ in range(2):
        assert "pcluster is not neap's" in install(tmp_path, "pcluster", "gcluster").stderr
    assert (tmp_path / "bin/pcluster").read_text() == "the real one"
    assert not (tmp_path / "share/bash-completion/completions/pcluster").exists()
    assert subprocess.check_output([tmp_path / "bin/gcluster", "--version"], text=True).startswith("gcluster version")
