const fs = require("node:fs");
const path = require("node:path");

/**
 * The versions of a library and of those of its dependencies, as it finds them. The manifests are read as files,
 * because not every version exports its own.
 * @param {string} library @param {string[]} dependencies
 */
function installedVersions(library, ...dependencies) {
  const paths = [path.dirname(require.resolve(library))];
  /** @type {Record<string, string>} */
  const versions = {};
  for (const name of [library, ...dependencies]) {
    const entry = require.resolve(name, { paths });
    const folder = `/node_modules/${name}/`;
    const manifest = `${entry.slice(0, entry.lastIndexOf(folder))}${folder}package.json`;
    versions[name] = JSON.parse(fs.readFileSync(manifest, "utf8")).version;
  }
  return versions;
}

module.exports = { installedVersions };
