"""Copies a file to and from `s3://BUCKET/KEY`, with the AWS client's usual settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gistline_models.errors import GistlineError
from gistline_models.extras import require_extra

SCHEME = "s3://"


def is_address(place: str) -> bool:
    return place.startswith(SCHEME)


def is_bucket(place: str) -> bool:
    return is_address(place) and "/" not in place.removeprefix(SCHEME)


@contextmanager
def _client(address: str) -> Iterator[tuple[Any, dict[str, str]]]:
    require_extra("s3", ["boto3"], "S3")
    import boto3
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    bucket, _, key = address.removeprefix(SCHEME).partition("/")
    try:
        yield boto3.Session().client("s3"), {"Bucket": bucket, "Key": key}
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise GistlineError(f"{address}: {error}") from None


def exists(address: str) -> bool:
    with _client(address) as (client, where):
        listed = client.list_objects_v2(Bucket=where["Bucket"], Prefix=where["Key"], MaxKeys=1)
        return where["Key"] in [found["Key"] for found in listed.get("Contents", ())]


def upload(file: Path, address: str) -> None:
    with _client(address) as (client, where):
        client.upload_file(str(file), **where)


def download(address: str, file: Path, most_bytes: int) -> None:
    with _client(address) as (client, where):
        if client.head_object(**where)["ContentLength"] > most_bytes:
            raise GistlineError(f"{address} is over {most_bytes:,} bytes.")
        client.download_file(Filename=str(file), **where)
