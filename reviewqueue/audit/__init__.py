"""The permanent record: a hash chain of events, whose contents can be erased."""

from reviewqueue.audit.chain import digested, keep, record

__all__ = ["digested", "keep", "record"]
