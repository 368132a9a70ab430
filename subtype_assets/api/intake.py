"""Verbs that write a lake's YAML files."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from subtype_assets.api.base import Verbs
from subtype_assets.errors import InputError, suggest
from subtype_assets.store.files import make_private, publish

_SOURCE = re.compile(r"(gdc|cbioportal|xena|geo):|https?://", re.IGNORECASE)


@dataclass(frozen=True)
class Added:
    """The file that was written, and a sentence for each thing that was inferred."""

    path: Path
    inferred: list[str]


class Intake(Verbs):
    def add(self, name: str, *files: Any, replace: bool = False, **options: Any) -> Added:
        """Write cohorts/NAME.yaml from files, folders and objects, or from one remote source.

        Parameters
        ----------
        name
            Up to 64 letters, digits, _ and -.
        files
            Paths, in which ${VARIABLES} are kept; or one of gdc:PROJECT, cbioportal:STUDY,
            xena:HUB/DATASET, geo:GSE12345 and a URL, which is downloaded now. A DataFrame, AnnData
            or MuData is saved under added/NAME/ in the lake, and is from then on a source file. In
            a dict, it is saved under its key, which may then name its view.
        replace
            Whether to overwrite a cohort of that name.
        options
            What settles data that can be read two ways: those of `subtype add`, with _ for -.

        Returns
        -------
        Added
            The `path` of the YAML file, and a sentence for each thing that was `inferred`.

        Raises
        ------
        Question
            If an option is needed. Its `option` and `choices` say which.

        Examples
        --------
        >>> lake.add("second", "mrna.csv", "clinical.csv", scale="log2").path.name
        'second.yaml'
        """
        from subtype_assets.specs.writing import cohort_text

        path = self._new_file(self.layout.cohorts, name, replace)
        options = {key: value for key, value in options.items() if value not in (None, "", [], ())}
        if not files:
            raise InputError("Name the cohort's files, or a source such as gdc:TCGA-LUAD.")
        if any(isinstance(file, str) and _SOURCE.match(file) for file in files):
            settings, inferred = self._download(name, files, options)
        else:
            settings, inferred = self._inspect(name, files, options)
        self._write(path, "cohort", cohort_text(settings, inferred))
        return Added(path, inferred)

    def study(
        self, name: str, discovery: str | Sequence[str] = (), replace: bool = False, **settings: Any
    ) -> Path:
        """Write a commented studies/NAME.yaml. Nothing is built until `run`.

        Parameters
        ----------
        name
            Up to 64 letters, digits, _ and -.
        discovery
            The cohort, or cohorts, in which to look for subtypes.
        replace
            Whether to overwrite a study of that name.
        settings
            Further keys of the study's file.

        Returns
        -------
        Path
            The file.

        Examples
        --------
        >>> lake.study("adjusted", "simulated", covariates=["age"]).name
        'adjusted.yaml'
        """
        from subtype_assets.specs.references import COLLECTIONS
        from subtype_assets.specs.study import parse_study
        from subtype_assets.specs.writing import study_text
        from subtype_assets.steps.graph.catalogue import definitions_in

        path = self._new_file(self.layout.studies, name, replace)
        named = [discovery] if isinstance(discovery, str) else list(discovery)
        settings = {"discovery": named} | settings
        given = {key: value for key, value in settings.items() if value not in (None, [])}
        if sets := given.get("gene_sets"):
            listed = [sets] if isinstance(sets, str | Path) else sets
            given["gene_sets"] = [
                file if file in COLLECTIONS else self._written(str(file)) for file in listed
            ]
        spec = parse_study(json.dumps(given), "The study")
        cohorts = definitions_in(self.layout.cohorts)
        for written in [*spec.discovery, *spec.validation]:
            if not re.search(r"[*?\[@]", written) and written not in cohorts:
                raise InputError(f'There is no cohort "{written}". {suggest(written, cohorts)}')
        if spec.parent and spec.parent not in (studies := definitions_in(self.layout.studies)):
            raise InputError(f'There is no study "{spec.parent}". {suggest(spec.parent, studies)}')
        self._write(path, "study", study_text(given))
        return path

    @staticmethod
    def schema(kind: str) -> dict[str, Any]:
        """The JSON Schema of a lake's YAML files, for editors.

        Parameters
        ----------
        kind
            "cohort" or "study".

        Returns
        -------
        dict
            The schema.

        Examples
        --------
        >>> "discovery" in Lake.schema("study")["properties"]
        True
        """
        from subtype_assets.specs.schema import json_schema

        return json_schema(kind)

    def _inspect(
        self, name: str, files: Sequence[Any], options: dict[str, Any]
    ) -> tuple[dict, list[str]]:
        from subtype_assets.api.staging import gather, keep, save
        from subtype_assets.ingest.inspect.cohort import infer_cohort
        from subtype_assets.ingest.inspect.draft import Options
        from subtype_assets.specs.base import NAME_PATTERN, expand

        for key in options.keys() - Options.__dataclass_fields__.keys():
            raise InputError(
                f'There is no option "{key}". {suggest(key, Options.__dataclass_fields__)}'
            )
        paths = [str(file) for file in files if isinstance(file, str | os.PathLike)]
        real = {self._written(file): expand(file).absolute() for file in paths}
        objects: dict[str, Any] = {}
        for number, file in enumerate(files, 1):
            if not isinstance(file, str | os.PathLike):
                objects |= file if isinstance(file, dict) else {f"data_{number}": file}
        if not all(re.fullmatch(NAME_PATTERN, str(key)) for key in objects):
            raise InputError("Make each key of up to 64 letters, digits, _ and -.")
        with TemporaryDirectory() as scratch:
            staged = Path(scratch)
            gathered = gather(list(real.values()), staged)
            made = [*gathered.values(), *(save(v, staged / str(k)) for k, v in objects.items())]
            real = {f"../added/{name}/{path.name}": path for path in made} | {
                written: path for written, path in real.items() if path not in gathered
            }
            found = infer_cohort(list(real), Options(**options), real.__getitem__)
            if objects and not self.layout.added.is_dir():
                make_private(self.layout.added)
            keep(staged, self.layout.added / name)
        return found

    def _download(
        self, name: str, files: Sequence[Any], options: dict[str, Any]
    ) -> tuple[dict, list[str]]:
        from subtype_assets.ingest.inspect.consequences import rehearse
        from subtype_assets.ingest.inspect.draft import Draft, Options
        from subtype_assets.runtime.downloads import fetch_source
        from subtype_assets.steps.graph.delivery import with_delivery

        if len(files) > 1 or options.keys() - {"scale"}:
            raise InputError(
                "A remote source takes no other file, and no option but --scale. Add it alone, "
                "and then put further keys into the cohort's file."
            )
        options = {key: v if isinstance(v, str) else v[-1] for key, v in options.items()}
        delivery = fetch_source(self.layout, name, files[0])
        views = delivery.cohort.get("views", {})
        settings: dict[str, Any] = {"source": files[0]}
        settings |= {"views": {view: dict(options) for view in views}} if options else {}
        release = f", release {delivery.release}" if delivery.release else ""
        inferred = [f"{delivery.source}{release}: {len(delivery.files):,} files."]
        inferred += [
            f'The view "{v}", on the scale {(s | options)["scale"]}.' for v, s in views.items()
        ]
        parts: list[str] = [
            key for key in ("clinical", "samples", "mutations") if key in delivery.cohort
        ]
        parts += [f"the endpoint {endpoint}" for endpoint in delivery.cohort.get("endpoints", {})]
        inferred += [f"Also: {', '.join(parts)}."] * bool(parts)
        if "endpoints" not in delivery.cohort:
            lacking = "endpoint" if "clinical" in parts else "clinical table, and so no endpoint,"
            inferred.append(f"No {lacking} was found. Declare yours in the cohort's file.")
        cohort = with_delivery(self.layout, name, settings)
        draft = Draft(Options(), self.layout.cohorts.joinpath, cohort, inferred)
        self.layout.cohorts.mkdir(parents=True, exist_ok=True)  # The paths lead through it.
        try:
            rehearse(draft)
        except InputError as error:  # A source takes no options, so its file must be written.
            inferred.append(f"Warning: correct the cohort's file before a run. {error}")
        return settings, inferred

    def _written(self, file: str) -> str:
        """A path for a YAML file: relative if it lies in the lake, which can then be moved."""
        from subtype_assets.specs.base import expand

        real = Path(os.path.abspath(expand(file)))  # noqa: PTH100 - a link keeps its own name
        if not real.exists():
            raise InputError(f'The file "{file}" does not exist. Check the path.')
        if file.startswith("${") and expand(file).is_absolute():
            return file
        inside = real.parent.resolve() / real.name
        if inside.is_relative_to(self.layout.root):
            return f"../{inside.relative_to(self.layout.root).as_posix()}"
        return str(real)

    def _new_file(self, folder: Path, name: str, replace: bool) -> Path:
        from subtype_assets.specs.base import NAME_PATTERN
        from subtype_assets.steps.graph.catalogue import definitions_in

        if not re.fullmatch(NAME_PATTERN, name):
            raise InputError(
                f'"{name}" cannot be a name. Put the name first, and make it of up to 64 letters, '
                "digits, _ and -."
            )
        for other, path in definitions_in(folder).items():
            if other.lower() == name.lower():
                if replace and other == name:
                    return path
                raise InputError(f"{path} exists. Edit it, choose another name, or use --replace.")
        return folder / f"{name}.yaml"

    def _write(self, path: Path, kind: str, text: str) -> None:
        schema = json.dumps(self.schema(kind), indent=1) + "\n"
        publish(self.layout.root / "schemas" / f"{kind}.json", schema.encode())
        publish(path, text.encode())
