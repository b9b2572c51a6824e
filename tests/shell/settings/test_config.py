"""The settings follow each change that is made through `Config`."""

from shortlog.settings.config import Config, Options
from shortlog_core.permissions import listing


def config_of(world, **flags):
    return Config(str(world.project), Options(**flags), home=world.config)


def allowed(config):
    return [rule.text for rule in config.settings.allow]


def test_a_saved_value_is_in_force_at_once(world):
    config = config_of(world)
    config.save(("model", "name"), "other")
    assert config.settings.model == "other"


def test_a_saved_rule_is_in_force_at_once(world):
    config = config_of(world)
    config.save_rules(["Bash(make)"])
    assert allowed(config) == ["Bash(make)"]


def test_a_rule_from_a_flag_can_be_removed(world):
    config = config_of(world, allowed_tools=("Bash", "Edit"))
    config.remove_rule(listing.ListedRule("allow", "Bash", listing.FLAGS))
    assert allowed(config) == ["Edit"]


def test_a_projects_rule_is_in_force_once_it_is_trusted(world):
    world.file(".shortlog/settings.json", '{"permissions": {"allow": ["Bash"]}}')
    config = config_of(world)
    assert allowed(config) == []
    config.remember_trust(trusted=True)
    assert allowed(config) == ["Bash"]


def test_saving_a_file_does_not_repeat_its_warnings(world):
    world.set(fastmodel="quick")
    config = config_of(world)
    config.save(("model", "name"), "other")
    assert len(config.warnings) == 1
