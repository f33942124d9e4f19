import re
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support import main_job
from tests.support.program import PROJECT, Api, Room, Up


def test_the_wheel_does_the_main_job_away_from_the_checkout(tmp_path, scripted):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=PROJECT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = tmp_path / "site" / "command-composer"
    script.write_text("import config.program\nconfig.program.main()\n")
    model = ["--model", "openai:scripted", "--model-url", scripted.base_url]
    with Up(tmp_path, "--demo", *model, program=[sys.executable, script]) as up:
        username, password = re.search(r"Demo sign-in: (\S+) / (\S+)", up.log.read_text()).groups()
        api = Api(up.url, username, password)
        main_job.do_main_job(Room(api), scripted)
        page = api.http.get("/", headers={"Accept-Language": "zh-TW"}, follow_redirects=True).text
        assert "登入" in page
        assets = re.findall(r'"(/static/[^"]+)"', page + api.http.get("/docs").text)
        assert {Path(asset).suffix for asset in assets} >= {".css", ".js"}
        assert {api.http.get(asset).status_code for asset in assets} == {200}
