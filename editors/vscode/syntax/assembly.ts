/** Enough to tell apart what Show Assembly prints, since VS Code comes with no grammar for it. */
export const assemblyGrammar = {
  scopeName: "source.futhark-ir-assembly",
  patterns: [
    { name: "comment.line.number-sign", match: /^\s*#.*/ },
    { name: "entity.name.function", match: /^\S+:/ },
    { name: "keyword.other", match: /^\t\S+/ },
    { name: "string.quoted.double", match: /"(?:[^"\\]|\\.)*"/ },
    { name: "variable.other", match: /%\w+/ },
    { name: "entity.name.function", match: /\.L\w+/ },
    { name: "constant.numeric", match: /[$#]?-?\b\d\w*/ },
  ].map(({ name, match }) => ({ name: `${name}.futhark-ir-assembly`, match: match.source })),
};
