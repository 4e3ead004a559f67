"""Find what people are talking about, where and when, in geotagged posts and reports."""

import lazy_loader

# The stub beside this file lists the names. They load on first use, so that the command can set
# its process up before any library starts.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
