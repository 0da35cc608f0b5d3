import psutil
import pytest

from tests.browser.driver import server
from tests.support import until


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", ["terminate", pytest.param("kill", marks=pytest.mark.slow)])
def test_the_server_listens_on_loopback_and_leaves_no_worker_behind(tmp_path, ending):
    with server(tmp_path) as (process, _):
        parent = psutil.Process(process.pid)
        assert {c.laddr.ip for c in parent.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
        children = parent.children(recursive=True)
        assert len(children) >= 2
        getattr(process, ending)()
        process.wait(60)
        until(lambda: all(map(is_gone, children)))
    assert ending == "kill" or "leaked" not in (tmp_path / "server.log").read_text()
