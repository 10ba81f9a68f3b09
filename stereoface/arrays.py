"""Names for the kinds of array that pass between packages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Grey = NDArray[Any]  # (height, width), 8 bits

# Once glibc has seen a block this large freed, it keeps smaller ones for reuse. Otherwise up to
# a third of the work on images goes on faulting in fresh pages for temporary ones.
np.empty(16 << 20, np.uint8)
