"""replay as a user runs it, and its page as Chromium shows it."""

import html
import json
import re
import subprocess

import pytest
from rig import ROOT, cluster_file, resources

HEADER = "JobID|Submit|Start|End|Elapsed|Timelimit|NNodes|NCPUS|Partition|User|JobName"
NAMES = ["<script>document.title='run'</script>", '"><img src=x onerror=alert(1)>', "</td></table><h1>&amp; é|ü"]
NEVER_STARTED = "9|2026-03-02T09:10:00|None|2026-03-02T09:20:00|00:00:00|01:00:00|1|1|q|ada|cancelled"
# The page runs no script, so another one holds it in a frame and tells what it sees there.
ONLOOKER = """<!DOCTYPE html><meta charset="utf-8"><pre id="seen"></pre><script>
function look(frame) {
  const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
  const box = each => each.getBoundingClientRect().toJSON();
  seen.textContent = JSON.stringify({
    title: page.title,
    tags: all("*").map(each => each.localName),
    attributes: all("*").flatMap(each => each.getAttributeNames()),
    names: all("#waits td:last-child").map(cell => cell.innerText),
    tiles: all("dd").map(tile => tile.innerText),
    busy: box(page.querySelector("body > .timeline path.busy")),
    curve: box(page.querySelector(".curve")),
    points: all(".point").map(box),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}
</script><iframe src="page.html" width="1000" height="800" onload="look(this)"></iframe>"""


def trace(names=("a", "b", "c")):
    """Jobs of half an hour on one node, an hour apart."""
    return [HEADER] + [
        f"{n}|2026-03-02T1{n}:00:00|2026-03-02T1{n}:01:00|2026-03-02T1{n}:31:00|00:30:00|01:00:00|1|2|q|ada|{name}"
        for n, name in enumerate(names, 1)
    ]


@pytest.fixture
def user(operator):
    operator.write("c.yaml", cluster_file(resources(0, 2)))
    operator.write("prices.yaml", "OnDemand: {c5.large: 6}\n")
    operator.write("jobs.txt", "\n".join(trace()) + "\n")
    return operator


PRICED = ("--prices", "prices.yaml", "--boot-time", "2m")


def test_it_reports_waits_hours_and_cost(user):
    report = user.ask("replay", "c.yaml", "jobs.txt", *PRICED, "--jobs", "--sweep", "ScaledownIdletime=0,30")
    assert (report["findings"], report["jobs"], report["boots"]) == ([], 3, 3)
    assert (report["wait_seconds"]["mean"], report["trace"]["wait_seconds"]["mean"]) == (120, 60)
    assert report["node_hours"] == pytest.approx({"total": 2.1, "busy": 1.5, "idle": 0.5, "booting": 0.1})
    assert (report["cost"]["usd"], report["idle_share"]) == pytest.approx((12.6, 0.6 / 2.1))
    assert [job["cost"]["usd"] for job in report["each_job"]] == pytest.approx([3, 3, 3])
    assert [run["cost"]["usd"] for run in report["sweep"]] == pytest.approx([9.6, 18])
    assert [run["wait_seconds"]["mean"] for run in report["sweep"]] == [120, 40]
    text = user.run("replay", "c.yaml", "-", *PRICED, stdin="\n".join(trace())).stdout
    assert "mean 2.0 min" in text and "$12.60" in text and "28.6%" in text


def test_it_heeds_the_files_spares_and_cap(user):
    own = {"SpendCap": {"PerHour": 6}, "Queues": [{"Name": "q", "SpareNodes": 1}]}
    user.write("c.yaml", cluster_file(resources(0, 2), Neap=own))
    report = user.ask("replay", "c.yaml", "jobs.txt", *PRICED, "--sweep", "PerHour=12")
    assert (report["wait_seconds"]["longest"], report["peak_nodes"], report["sweep"][0]["peak_nodes"]) == (0, 1, 2)


def test_an_unknown_price_is_shown_as_unknown(user):
    report = user.ask("replay", "c.yaml", "jobs.txt", "--html", "page.html")
    assert report["cost"] == {"usd": None, "at_least": 0, "unpriced": ["c5.large"]}
    for shown in user.run("replay", "c.yaml", "jobs.txt", "--jobs").stdout, (user.folder / "page.html").read_text():
        assert "unknown" in shown and "$" not in shown


def test_the_examples_need_no_cloud(user):
    """The network has no route out, and there are no credentials."""
    examples = ROOT / "examples"
    for file in ["aws.yaml"], ["blueprint.yaml", "--project", "any-project"]:
        flags = [*file[1:], "--prices", examples / "replay/prices.yaml"]
        report = user.ask("replay", examples / file[0], examples / "replay/jobs.txt", *flags)
        assert report["jobs"] > 0 and report["cost"]["usd"] > 0
        assert [each for each in report["findings"] if "price" in each["code"]] == []
        assert any(each["code"] == "disks_not_counted" for each in report["findings"]) == (file == ["aws.yaml"])


def test_the_example_prices_cover_every_example(user):
    files = sorted((ROOT / "examples").glob("*.yaml"))
    flags = ["--provider", "local", "--skip-scripts", "--prices", ROOT / "examples/replay/prices.yaml"]
    costs = {file.name: user.ask("plan", file, *flags)["cost"] for file in files}
    assert len(costs) > 3 and [name for name, cost in costs.items() if cost["full_per_hour"]["usd"] is None] == []


def test_an_untidy_trace_gives_the_clean_result_or_its_cause(user):
    clean = user.ask("replay", "c.yaml", "jobs.txt", *PRICED, "--jobs")
    untidy = "\r\n".join(["Jobs in March", "", *trace(), NEVER_STARTED, ""])
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        (user.folder / "untidy.txt").write_bytes(untidy.encode(encoding))
        report = user.ask("replay", "c.yaml", "untidy.txt", *PRICED, "--jobs")
        assert [(each["code"], each["line"]) for each in report["findings"]] == [
            ("title_line", 1),
            ("never_started", 7),
        ]
        assert report | {"findings": [], "trace": clean["trace"]} == clean
    user.write("saved.txt", untidy.replace("2026-03-02T12:00:00", "3/2/2026 12:00"))
    assert (
        'saved.txt:5:1: error: Submit is "3/2/2026 12:00"' in user.run("replay", "c.yaml", "saved.txt", status=1).stderr
    )
    assert "overwrite jobs.txt" in user.run("replay", "c.yaml", "jobs.txt", "--html", "./jobs.txt", status=2).stderr


def test_chromium_draws_the_page_and_markup_stays_text(user):
    user.write("<b>.txt", "\n".join(trace(NAMES)))
    user.run("replay", "c.yaml", "<b>.txt", *PRICED, "--html", "page.html", "--sweep", "ScaledownIdletime=0,10,30")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={user.folder}/chromium"]
    onlooker = user.write("onlooker.html", ONLOOKER).as_uri()
    shown = subprocess.run(["chromium", *flags, onlooker], capture_output=True, text=True, timeout=200, check=True)
    seen = json.loads(html.unescape(re.findall(r'<pre id="seen">(.*?)</pre>', shown.stdout, re.S)[0]))

    assert (seen["title"], seen["names"]) == ("Replay of <b>.txt", NAMES)
    assert not {"script", "img", "b", "link"} & set(seen["tags"]) and seen["tags"].count("h1") == 1
    assert not {"src", "href", "onerror"} & set(seen["attributes"])
    assert seen["tiles"] == ["2.0 min", "2.1", "28.6%", "$12.60"]
    assert seen["busy"]["width"] > 600 and seen["busy"]["height"] > 100 and seen["overflow"] == 0
    brief, usual, long = seen["points"]
    assert brief["x"] == usual["x"] > long["x"] > seen["curve"]["left"]
    assert seen["curve"]["bottom"] > brief["y"] > usual["y"] > long["y"] > seen["curve"]["top"]
