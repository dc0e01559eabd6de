"""A command, with each step of a chain on a line of its own."""

from reviewqueue.actions.model import Call, Headline, Role, View


def headline(call: Call) -> Headline:
    # A space in place of a line break would make two commands read as one.
    command = call.text("command")
    quotes = () if "\n" in command else ("command",)
    return Headline("Run: " + command.strip("\n").replace("\n", " ↵ "), quotes)


VIEW = View(
    id="shell",
    label="Shell command",
    names=("execute", "Bash", "bash", "shell", "terminal", "run_command", "execute_command"),
    roles=(Role("command", "Command", ("command", "commands", "cmd")),),
    headline=headline,
)
