/** Enough to tell apart what Show Assembly and Show Loops print, since VS Code comes with no grammar for either. */
export const assemblyGrammar = {
  scopeName: "source.futhark-ir-assembly",
  patterns: [
    { name: "comment.line.number-sign", match: /^\s*#.*/ },
    { name: "entity.name.function", match: /^\S+:/ },
    {
      name: "keyword.control",
      match:
        /^ *(?:fun|entry|global|let|var|for|while|if|share|lanes|check|abandon|retain|release|copy|piece)(?= )/,
    },
    { name: "keyword.control", match: / (?:else|in|parallel|but for|rare|rest|alloc|stack)(?= )/ },
    { name: "keyword.other", match: /^\t\S+/ },
    { name: "string.quoted.double", match: /"(?:[^"\\]|\\.)*"/ },
    { name: "variable.other", match: /%\w+/ },
    { name: "entity.name.function", match: /\.L\w+/ },
    { name: "constant.numeric", match: /[$#]?-?\b\d\w*/ },
  ].map(({ name, match }) => ({ name: `${name}.futhark-ir-assembly`, match: match.source })),
};
