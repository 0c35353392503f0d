import os
from unittest import mock

with mock.patch.dict(os.environ):  # on import it points KALDI_ROOT at its author's machine
    import kaldi_io  # noqa: F401
