import io
import json
import random
import tarfile

import bentoml
import boto3
import pytest
from moto.server import ThreadedMotoServer

import gistline
from gistline_service import store
from gistline_service.upkeep import archives
from gistline_service.upkeep.versions import save
from tests.support import TICKET_TEXTS, folder_of, run, swap_labels


def contents(folder):
    return {f.name: f.read_bytes() for f in folder.iterdir() if f.name != store.BENTOML_RECORD}


@pytest.mark.parametrize("ending", ["tar", "tar.gz", "bentomodel"])
def test_a_model_goes_out_and_comes_back_unchanged(variant, tmp_path, ending):
    tag, archive = f"trip:{ending}", tmp_path / f"model.{ending}"
    save(folder := variant("trip", ending))
    assert gistline.export_model(tag, archive) == str(archive)
    gistline.delete_model(tag)
    assert [gistline.import_model(archive) for _ in range(2)] == [tag, tag]
    assert contents(folder_of(tag)) == contents(folder)

    # BentoML's own commands read ours, and we read theirs.
    gistline.delete_model(tag)
    bentoml.models.import_model(str(archive))
    theirs = bentoml.models.export_model(tag, str(tmp_path / "theirs.tar"))
    gistline.delete_model(tag)
    assert gistline.load(gistline.import_model(theirs)).classify(TICKET_TEXTS[:1])


def test_an_export_replaces_nothing_unasked(desk, tmp_path):
    written = run("models", "export", desk, tmp_path).stdout.strip()
    assert written == str(tmp_path / f"{desk.replace(':', '-')}.tar")
    (data := tmp_path / "tickets.csv").write_text("precious")
    assert "--overwrite" in run("models", "export", desk, data).stderr
    assert data.read_text() == "precious"
    assert run("models", "export", desk, data, "--overwrite").returncode == 0
    assert run("models", "import", data).stdout == desk + "\n"


def test_an_import_changes_neither_an_alias_nor_a_stored_version(variant):
    save(variant("steady", "now"))
    gistline.promote("steady", "live")
    gistline.import_model(variant("steady", "older", days_later=-1))
    assert gistline.load("steady").name == "steady:now"
    gistline.import_model(newer := variant("steady", "newer", days_later=1))
    assert gistline.load("steady@live").name == "steady:now"
    before = contents(folder_of("steady:newer"))
    with pytest.raises(gistline.GistlineError, match="another model as steady:newer"):
        gistline.import_model(swap_labels(newer))
    assert contents(folder_of("steady:newer")) == before


@pytest.mark.parametrize("ending", ["tar", "tgz"])
def test_damage_anywhere_is_refused_or_touches_no_file(variant, tmp_path, ending):
    name, archive, rng = f"hurt-{ending}", tmp_path / f"a.{ending}", random.Random(0)
    gistline.export_model(folder := variant(name, "v1"), archive)
    whole = archive.read_bytes()
    in_manifest = whole.rfind(b'"labels"') + 20 if ending == "tar" else len(whole) - 500
    refused = 0
    for place in [0, in_manifest, *rng.sample(range(len(whole)), 10)]:
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            archive.write_bytes(damaged)
            try:
                tag = gistline.import_model(archive)
            except gistline.GistlineError as error:
                assert f"Cannot import {archive}" in str(error)
                assert store.folders(name) == []
                refused += 1
            else:
                assert contents(folder_of(tag)) == contents(folder)
                gistline.delete_model(tag)
    assert refused >= 20


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../../../outside", tarfile.REGTYPE),
        ("{tmp}/outside", tarfile.REGTYPE),
        ("..\\outside", tarfile.REGTYPE),
        ("link", tarfile.SYMTYPE),
        ("link", tarfile.LNKTYPE),
        ("pipe", tarfile.FIFOTYPE),
    ],
)
def test_an_archive_that_reaches_outside_its_folder_is_refused(variant, tmp_path, name, kind):
    archive = gistline.export_model(variant("reach", "v1"), tmp_path / "a.tar")
    with tarfile.open(archive, "a") as tar:
        member = tarfile.TarInfo(name.format(tmp=tmp_path))
        member.type, member.linkname = kind, str(tmp_path / "outside")
        tar.addfile(member, io.BytesIO())
    with pytest.raises(gistline.GistlineError, match="not a file in the model's own folder"):
        gistline.import_model(archive)
    assert [*tmp_path.glob("outside"), *store.root().parent.rglob("*outside")] == []
    assert store.folders("reach") == []


@pytest.mark.parametrize(
    "change",
    [{"name": "../up"}, {"version": "../up"}, {"version": "latest"}, {"checksums": {"../up": ""}}],
)
def test_a_manifest_cannot_name_a_place_outside_its_folder(variant, change):
    file = variant("place", "v1") / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | change))
    with pytest.raises(gistline.GistlineError, match=r"cannot name|outside its folder"):
        gistline.import_model(file.parent)


def test_an_archive_over_the_limit_is_refused_from_its_header(tmp_path):
    member = tarfile.TarInfo("classify.onnx")
    member.size = archives.MOST_BYTES + 1
    (tmp_path / "huge.tar").write_bytes(member.tobuf())
    with pytest.raises(gistline.GistlineError, match="4 GiB"):
        gistline.import_model(tmp_path / "huge.tar")


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    boto3.Session().client("s3").create_bucket(Bucket="models")
    yield "s3://models"
    server.stop()


def test_a_model_travels_through_s3(variant, bucket):
    folder = variant("cloud", "v1")
    address = gistline.export_model(folder, bucket)
    assert address == "s3://models/cloud-v1.tar"
    assert contents(folder_of(gistline.import_model(address))) == contents(folder)
    with pytest.raises(gistline.GistlineError, match="--overwrite"):
        gistline.export_model(folder, address)
    with pytest.raises(gistline.GistlineError, match="NoSuchBucket"):
        gistline.export_model(folder, "s3://nowhere/a.tar")
    with pytest.raises(gistline.GistlineError, match="Not Found"):
        gistline.import_model(f"{bucket}/nothing.tar")
