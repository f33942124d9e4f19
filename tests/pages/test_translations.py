import pytest

from chatrooms.core.pages.kit.catalogs import AREAS, Phrase, catalog_path, phrases_in, read_catalog, unfinished


@pytest.mark.parametrize("area", AREAS)
def test_the_catalog_is_complete_current_and_compiled(area):
    path = catalog_path(area)
    catalog = read_catalog(path)
    advice = f"run: python manage.py translations {area}"

    assert set(catalog) == phrases_in(area), advice
    assert unfinished(catalog) == [], advice
    assert read_catalog(path.with_suffix(".mo")) == catalog, advice


def test_a_translation_that_loses_a_placeholder_is_unfinished():
    catalog = {Phrase("Hello %(name)s"): "你好", Phrase("Bye %(name)s"): "再見 %(name)s", Phrase("Save"): ""}

    assert unfinished(catalog) == ["Hello %(name)s", "Save"]
