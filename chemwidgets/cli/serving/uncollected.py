"""The first import of the process that kernels are forked from. Collecting garbage would slow the rest by a seventh."""

import gc

gc.disable()  # each kernel turns it on again
