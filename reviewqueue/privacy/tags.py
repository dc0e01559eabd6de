"""What templates ask about personal data."""

from django import template

register = template.Library()
