"""A site's rules for turning a launcher's options into a scheduler's flags."""

import shlex
from pathlib import Path

from affectmap.errors import AffectmapError
from affectmap.files import read_text


class SiteConfig:
    """A scheduler's conf file, in the syntax of Kaldi's queue.conf."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.command: list[str] = []
        self.defaults: dict[str, str] = {}
        self.rules: dict[tuple[str, str], list[str]] = {}
        for number, line in enumerate(read_text(path).splitlines(), 1):
            try:
                words = shlex.split(line.partition("#")[0])
            except ValueError:
                raise AffectmapError(f"{path}, line {number}: a quote is left open. Close it.") from None
            match words:
                case []:
                    pass
                case ["command", *command] if command:
                    self.command = command
                case ["default", setting] if "=" in setting:
                    name, _, value = setting.partition("=")
                    self.defaults[name.replace("-", "_")] = value
                case ["option", setting, *flags] if "=" in setting:
                    name, _, value = setting.partition("=")
                    self.rules[name.replace("-", "_"), value] = flags
                case _:
                    raise AffectmapError(f"{path}, line {number}: expected 'command', 'option' or 'default'.")
        if not self.command:
            raise AffectmapError(f"{path} has no 'command' line; add one, such as 'command sbatch'.")

    def flags(self, options: dict[str, str]) -> list[str]:
        flags = []
        for name, value in options.items():
            rule = self.rules.get((name, value), self.rules.get((name, "*")))
            if rule is None:
                raise AffectmapError(f"{self.path} has no rule for --{name}; add a line 'option {name}=* FLAGS'.")
            flags += [flag.replace("$0", value) for flag in rule]
        return flags
