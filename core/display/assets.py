"""What a drawn result needs around it: its style sheet, and the script that shows a chosen claim's evidence."""

from importlib.resources import files

from markupsafe import Markup

STYLE = Markup(files(__package__).joinpath("result.css").read_text("utf-8"))
SCRIPT = Markup(files(__package__).joinpath("result.js").read_text("utf-8"))
