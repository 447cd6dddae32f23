# Node 24, and the npm packages of the TypeScript tests. Later scripts may use Node.
[ -x .cache/node/bin/node ] ||
    micromamba create --yes --quiet --prefix "$PWD/.cache/node" --override-channels -c conda-forge nodejs=24
export PATH=$PWD/.cache/node/bin:$PATH
npm install --prefix tests/typescript --no-package-lock --no-audit --no-fund --loglevel error
