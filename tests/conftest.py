pytest_plugins = [
    "tests.rig.migrated",
    "tests.rig.fixtures",
    "tests.rig.cast",
    "tests.rig.desk",
    "tests.rig.site",
]
