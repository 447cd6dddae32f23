# GitHub's API description, which tests/integrations/test_catalogue.py serves against a mock.
export TOOLBAKE_GITHUB=$PWD/.cache/github/api.github.com.json
if [ ! -f "$TOOLBAKE_GITHUB" ]; then
    mkdir -p .cache/github
    archive=.cache/github/$(npm pack --silent --pack-destination .cache/github @octokit/openapi@24.0.0)
    tar -xzf "$archive" -C .cache/github --strip-components 2 package/generated/api.github.com.json
    rm "$archive"
fi
