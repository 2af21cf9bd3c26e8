import numpy as np
import pytest
from matching.matching_world import collage

from play_core.errors import BadInput
from play_core.perception.backbone import Backbone


@pytest.mark.parametrize("last_layer", [False, True])
def test_each_image_of_a_batch_gets_its_own_unit_features(dinov2, last_layer):
    images = [collage(seed, 70, 42) for seed in range(2)]
    features = dinov2.patch_features(images, last_layer=last_layer)
    alone = dinov2.patch_features(images[1:], last_layer=last_layer)
    assert features.shape[:3] == (2, 3, 5)
    np.testing.assert_allclose(np.linalg.norm(features, axis=-1), 1, atol=1e-4)
    assert (features[1] * alone[0]).sum(axis=-1).min() > 0.99


def test_a_folder_without_a_model_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="cannot load the model"):
        Backbone(str(tmp_path)).patch_features([collage(0, 14, 14)])


def test_an_unknown_device_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="device: 'abacus'"):
        Backbone(str(tmp_path), "abacus").patch_features([collage(0, 14, 14)])
