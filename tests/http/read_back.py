"""openapi-core's reading of requests. It runs in an environment of its own.

python read_back.py DESCRIPTION.json < requests.json > readings.json
"""

import base64
import json
import sys

from openapi_core import Config, OpenAPI
from openapi_core.contrib.werkzeug import WerkzeugOpenAPIRequest
from werkzeug.test import EnvironBuilder

# It would make Python objects of these, and it does not know that these types hold JSON.
FORMATS = dict.fromkeys(
    ("date", "date-time", "uuid", "byte", "binary"), lambda text: text
)
MEDIA_TYPES = dict.fromkeys(("*/*", "application/merge-patch+json"), json.loads)


def reading(api, sent):
    path, _, query = sent["target"].partition("?")
    request = EnvironBuilder(
        path=path,
        query_string=query,
        base_url="http://127.0.0.1",
        method=sent["method"],
        headers=sent["headers"],
        data=base64.b64decode(sent["content"]),
    ).get_request()
    result = api.unmarshal_request(WerkzeugOpenAPIRequest(request))
    errors = [f"{error} {error.__cause__ or ''}"[:400] for error in result.errors]
    parameters = result.parameters
    places = {
        key: getattr(parameters, key) for key in ("path", "query", "header", "cookie")
    }
    return {"errors": errors, "body": result.body, **places}


def main(path):
    with open(path, encoding="utf-8") as file:
        description = json.load(file)
    config = Config(
        spec_validator_cls=None,
        extra_format_unmarshallers=FORMATS,
        extra_media_type_deserializers=MEDIA_TYPES,
    )
    api = OpenAPI.from_dict(description, config=config)
    readings = [reading(api, sent) for sent in json.load(sys.stdin)]
    json.dump(readings, sys.stdout, default=bytes.decode)


main(sys.argv[1])
