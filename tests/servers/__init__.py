"""The inbox against each server that people run. See docs/reference/servers.md."""

NAME_VARIABLE = "REVIEW_INBOX_TEST_SERVER"
URL_VARIABLE = "REVIEW_INBOX_TEST_DEPLOYMENT"
RECORDS_VARIABLE = "REVIEW_INBOX_TEST_RECORDS"
