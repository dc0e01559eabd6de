"""Reads a payload into a Question, and writes answers as the value that the graph resumes with."""

from reviewqueue.questions.reading import read

__all__ = ["read"]
