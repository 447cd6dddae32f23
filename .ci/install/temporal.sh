# Temporal's development server, for the test of examples/durable.
[ -x .cache/temporal/bin/temporal ] ||
    micromamba create --yes --quiet --prefix "$PWD/.cache/temporal" --override-channels -c conda-forge temporalio-cli
export PATH=$PATH:$PWD/.cache/temporal/bin
