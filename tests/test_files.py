import errno

import pytest

from kbidir import KbidirError
from kbidir.files import replacing


def test_a_full_disk_leaves_the_old_file_and_no_debris(tmp_path):
    path = tmp_path / "checkpoint"
    path.write_text("old")
    with pytest.raises(KbidirError, match="checkpoint: No space"), replacing(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("checkpoint", "old")]
