"""Writes the packages that no installed tool can: bundles, sets of splits, and apps around given files."""

import io
import warnings
import zipfile
from pathlib import Path

FRAMEWORK = Path("/usr/share/android-framework-res/framework-res.apk")


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(zipfile.ZipInfo(name), content, method)  # with a fixed date
    return buffer.getvalue()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *parts):
    """One protobuf field: a number, or the strings and fields of which it is made."""
    if parts and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(body)) + body


def manifest(min_sdk=26, target_sdk=34, root="", inside="<application/>"):
    return f"""<manifest xmlns:android="http://schemas.android.com/apk/res/android"
        xmlns:dist="http://schemas.android.com/apk/distribution"
        package="org.example.app" android:versionCode="7" {root}>
        <uses-sdk android:minSdkVersion="{min_sdk}" android:targetSdkVersion="{target_sdk}"/>
        {inside}</manifest>"""


def apk(members, method=zipfile.ZIP_DEFLATED, **facts):
    return zipped({"AndroidManifest.xml": manifest(**facts), **members}, method)


def bundle(members, config=b"", **facts):
    base = {"BundleConfig.pb": config, "base/manifest/AndroidManifest.xml": manifest(**facts)}
    return zipped(base | members)


def aar(members, **facts):
    return apk({"R.txt": ""} | members, **facts)
