"""A query, with the kind of each statement."""

from reviewqueue.actions.model import Call, Headline, Role, View


def headline(call: Call) -> Headline:
    query = call.text("query")
    if "--" in query or "#" in query:  # Only a line break says where such a comment ends.
        return Headline("SQL: " + query.strip("\n").replace("\n", " ↵ "))
    return Headline(f"SQL: {query}", ("query",))


VIEW = View(
    id="sql",
    label="SQL",
    names=("sql_db_query", "execute_sql", "run_sql", "read_query", "write_query"),
    roles=(Role("query", "Query", ("query", "sql")),),
    headline=headline,
)
