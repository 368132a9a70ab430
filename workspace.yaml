# For Dagster's own commands. `subtype ui` needs no such file; see docs/team.md.
load_from:
  - python_module:
      module_name: subtype_assets.definitions
      location_name: lake
