import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load

from foundyou_cli import Box, FoundYouError, Reference
from foundyou_cli.models.embedder import normalized
from foundyou_cli.models.weights import ANIMALS
from foundyou_cli.training.animals import animals_file
from foundyou_cli.training.identity import PHOTOS_EACH, fit_identity, individuals
from foundyou_cli.training.photo_set import View


def test_a_cat_against_a_cup_points_the_way_of_the_shipped_direction(demo, models):
    cat = View("n02123045_tabby", demo.photos / "chelsea.jpg", Box(0, 0, 400, 300))
    cup = View("n07930864_cup", demo.cup.path, Box(*demo.cup.box))
    assert load(animals_file(models, [cat, cup]))["direction"] @ load(ANIMALS.read_bytes())["direction"] > 0.1
    with pytest.raises(FoundYouError, match="animals and other things"):
        animals_file(models, [cup])


def test_the_prior_for_animals_is_fitted_from_a_folder_for_each(models, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    coats = random.normal(size=(12, 768)) + random.normal(size=768)
    for animal, shot in np.ndindex(12, 6):
        (tmp_path / str(animal)).mkdir(exist_ok=True)
        Image.new("RGB", (8, 8), (animal, 0, 0)).save(tmp_path / str(animal) / f"{shot}.png")

    def vector(picture, box):
        return normalized(coats[picture.image.getpixel((0, 0))[0]] + random.normal(size=768))

    monkeypatch.setattr(models, "identity_vector", vector)
    fitted = fit_identity(models, photos := individuals(tmp_path))
    assert len(photos) == 12 * PHOTOS_EACH
    assert fitted.weights.cosine > 0 == fitted.weights.logit == fitted.weights.divergence


def test_a_person_is_told_from_a_cat_and_a_cup(demo, demo_library):
    astronaut = Reference(demo.photos / "astronaut.jpg", (20, 15, 365, 512))
    cat = Reference(demo.photos / "chelsea.jpg", "0,0,90%,100%")
    queries = [demo_library.find(each).query for each in (astronaut, cat, demo.cup)]
    assert [(each.is_person, each.is_animal) for each in queries] == [
        (True, False),
        (False, True),
        (False, False),
    ]
