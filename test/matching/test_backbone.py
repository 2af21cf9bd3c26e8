import shutil

import numpy as np
import pytest
from matching.matching_world import collage
from safetensors.numpy import load_file, save_file

from play_core.errors import BadInput
from play_core.perception.backbone import Backbone, model_sources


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


def tiny_dinov2(folder, kind="dinov2", **options):
    import torch
    import transformers

    torch.manual_seed(len(folder.name))
    config = transformers.AutoConfig.for_model(
        kind,
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        image_size=28,
        patch_size=14,
        **options,
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    """An untrained Stable Diffusion with the stages and the folder layout of version 1.5."""
    import diffusers
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("pipeline")
    torch.manual_seed(0)
    text = transformers.CLIPTextConfig(
        vocab_size=2, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1
    )
    parts = {
        "unet": diffusers.UNet2DConditionModel(
            block_out_channels=(8, 16, 32, 32), norm_num_groups=2, cross_attention_dim=8, attention_head_dim=2
        ),
        "vae": diffusers.AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 4,
            up_block_types=("UpDecoderBlock2D",) * 4,
            block_out_channels=(4,) * 4,
            norm_num_groups=2,
        ),
        "text_encoder": transformers.CLIPTextModel(text),
        "tokenizer": transformers.CLIPTokenizer(vocab={"<|startoftext|>": 0, "<|endoftext|>": 1}, merges=[]),
        "scheduler": diffusers.PNDMScheduler(
            beta_schedule="scaled_linear", beta_start=0.00085, beta_end=0.012
        ),
    }
    for name, part in parts.items():
        part.save_pretrained(folder / name)
    return folder


def test_registers_are_not_taken_for_patches(tmp_path):
    import torch
    import transformers

    name = tiny_dinov2(tmp_path, "dinov2_with_registers", num_register_tokens=4)
    image = collage(0, 42, 28)
    pixels = (image / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    model = transformers.AutoModel.from_pretrained(name)
    tokens = model(torch.tensor(pixels).float().permute(2, 0, 1)[None]).last_hidden_state[0].detach().numpy()
    tokens /= np.linalg.norm(tokens, axis=1, keepdims=True)
    backbone = Backbone(name)
    patches = backbone.patch_features([image], last_layer=True)[0]
    np.testing.assert_allclose(patches, tokens[5:].reshape(2, 3, -1), atol=0.02)


def test_stable_diffusion_adds_three_stages_that_weigh_as_much_as_dinov2(tmp_path, pipeline):
    name = tiny_dinov2(tmp_path)
    images = [collage(seed, 98, 70) for seed in (0, 1, 0)]
    alone, joined = Backbone(name), Backbone(f"{name}+{pipeline}")
    features = joined.patch_features(images, last_layer=True)
    assert features.shape == (3, 5, 7, 16 + 32 + 32 + 16)
    np.testing.assert_allclose(
        features[..., :16] * np.sqrt(2), alone.patch_features(images, last_layer=True), atol=1e-5
    )
    np.testing.assert_array_equal(features[0, ..., 16:], features[2, ..., 16:])
    assert np.abs(features[0, ..., 16:] - features[1, ..., 16:]).max() > 0.01
    assert alone.digest != joined.digest


def test_a_digest_goes_by_weights_and_not_by_name(tmp_path):
    first, same, other = (Backbone(tiny_dinov2(tmp_path / name)).digest for name in ("a", "b", "other"))
    assert first == same != other


def test_pickled_weights_are_not_read(tmp_path, pipeline):
    import safetensors.torch
    import torch

    name = tiny_dinov2(tmp_path / "dinov2")
    pickled = shutil.copytree(pipeline, tmp_path / "pickled")
    for weights, other in (
        (pickled / "unet" / "diffusion_pytorch_model.safetensors", "diffusion_pytorch_model.bin"),
        (tmp_path / "dinov2" / "model.safetensors", "pytorch_model.bin"),
    ):
        torch.save(safetensors.torch.load_file(weights), weights.with_name(other))
        weights.unlink()
        with pytest.raises(
            BadInput, match=f"{weights.relative_to(tmp_path).parts[0]}: cannot load the model"
        ):
            Backbone(f"{name}+{pickled}").patch_features([collage(0, 14, 14)])


def test_missing_weights_are_not_made_up(tmp_path):
    name = tiny_dinov2(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["layernorm.weight"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(BadInput, match="lacks 1 weights"):
        Backbone(name).patch_features([collage(0, 14, 14)])


def test_another_kind_of_model_is_bad_input(pipeline):
    with pytest.raises(BadInput, match="name a DINOv2 model"):
        Backbone(str(pipeline / "text_encoder")).patch_features([collage(0, 14, 14)])


def test_short_names_are_spelt_out_and_a_folder_may_have_a_plus(tmp_path):
    assert model_sources("dinov2-with-registers-large+sd") == (
        "facebook/dinov2-with-registers-large",
        "stable-diffusion-v1-5/stable-diffusion-v1-5",
    )
    (tmp_path / "c++").mkdir()
    assert model_sources(str(tmp_path / "c++")) == (str(tmp_path / "c++"),)


@pytest.mark.parametrize("name", ["", "sd", "sd+dinov2-base", "dinov2-base+", "a+b+c", "x" * 5000], ids=len)
def test_a_malformed_name_is_bad_input_at_once(name):
    with pytest.raises(BadInput, match="backbone"):
        Backbone(name)
