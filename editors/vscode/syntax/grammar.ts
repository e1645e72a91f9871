// The TextMate grammar for all seven representations. It follows syntax/src/lexer.rs: a word is the
// longest run of name characters, and only then is it a variable, a constant or a keyword.
//
// The last rule takes any word whole, so no rule ever starts inside one, and only ends need a boundary.

import operations from "./operations.json";

interface Rule {
  name?: string;
  match?: string;
  captures?: Captures;
  begin?: string;
  beginCaptures?: Captures;
  end?: string;
  endCaptures?: Captures;
  patterns?: Rule[];
  include?: string;
}

type Captures = Record<number, { name: string }>;

const re = String.raw;
const NAME_CHARACTER = re`(?:[A-Za-z0-9_/'+\-=!&^.<>*|%]|[^\x00-\x7F\s\x{FEFF}])`;
const WORD = `${NAME_CHARACTER}+`;
const END = `(?!${NAME_CHARACTER})`;
const VARIABLE = `${NAME_CHARACTER}*_[0-9]+${END}`;
const STRING = re`"(?:[^"\\]|\\.)*"`;
/** Every construct that spans lines ends here, so one that is left open spoils a single statement. */
const NEXT_STATEMENT = re`(?=let \{)`;
/** Source text in a name may have a `let {` of its own, but no tagged variable after it. */
const NEXT_BINDING = re`(?=let \{${VARIABLE}\s*:)`;

const comment = token("comment.line.double-dash", "--.*");

const strings: Rule[] = [
  // Provenance comes before `let`, usually on the line before, where no other string stands alone.
  token("comment.other.provenance", re`^\s*${STRING}(?=\s*(?:$|--))|${STRING}(?=\s*let${END})`),
  token("string.quoted.double", STRING),
];

const annotations: Rule[] = [
  {
    name: scope("entity.other.attribute-name"),
    begin: re`#\[`,
    end: re`\]|$`,
  },
  {
    name: scope("variable.other.constant.certificate"),
    begin: re`#\{`,
    end: re`\}|${NEXT_STATEMENT}`,
    patterns: [comment],
  },
  token("variable.other.enummember", `#${WORD}`),
  token("entity.name.type.space", `@(?![0-9])${WORD}`),
  token("variable.parameter.existential", re`\?[0-9]+`),
];

const functions: Rule[] = [
  {
    // The name is the first word after `fun`, or after the header of an entry point.
    begin: `(?:fun|entry)${END}(?!:)`,
    beginCaptures: captures({ 0: "storage.type.function" }),
    end: re`(?!--)(${WORD})|(?=\{)`,
    endCaptures: captures({ 1: "entity.name.function" }),
    patterns: [comment, { begin: re`\(`, end: re`\)|${NEXT_STATEMENT}`, patterns: [{ include: "$self" }] }],
  },
  {
    match: re`(apply)\s+(?:(<unsafe>)\s+)?(?!--)(${WORD})`,
    captures: captures({ 1: "keyword.control", 2: "storage.modifier", 3: "entity.name.function" }),
  },
];

/** These are split off the front of a word: `*xs_1`, `grid=n_2`, `2=>`, `with?`. */
const prefixes: Rule[] = [
  token("storage.modifier.unique", re`\*(?=[\[A-Za-z])`),
  token("keyword.other", "(?:grid|blocksize)="),
  token("constant.numeric", "[0-9]+(?==>)"),
  token("keyword.operator", re`with\?`),
];

const variables: Rule[] = [
  {
    // Source text in a name, which may span lines: `d<{(*) 9 n}>_10097`.
    name: scope("variable.other.boxed"),
    begin: re`${NAME_CHARACTER}*<\{`,
    end: re`\}>(?!${NAME_CHARACTER}*<\{)${NAME_CHARACTER}*|${NEXT_BINDING}`,
  },
  token("variable.other", VARIABLE),
];

const constants: Rule[] = [
  words("constant.language", "true false nilFn _"),
  token("constant.numeric", re`[-+]?(?:[0-9]${NAME_CHARACTER}*|f(?:16|32|64)\.(?:nan|inf)${END})`),
];

/** A field of a record, an entry point or an index function, which may be named like a keyword. */
const label = token("variable.other.property", `${WORD}(?=:)`);

const keywords: Rule[] = [
  words("storage.type", "let type types name_source record record_array sum array"),
  words(
    "keyword.control",
    "in return returns if then else match case default loop for while do apply par seq",
  ),
  words("storage.modifier", "commutative <equiv> <fallback> <unsafe>"),
  words("keyword.operator", "with to"),
  words("keyword.other.soac", `${operations.soac} ${operations.derivative}`),
  words("keyword.other.kernel", `${operations.kernel} gpu`),
  words("support.constant.level", "thread block inblock full virtualise private"),
  words(
    "support.constant.size-class",
    "thread_block_size grid_size tile_size reg_tile_size shared_memory registers cache threshold bespoke def",
  ),
  words("support.type", "[iu](?:8|16|32|64) f(?:16|32|64) bool unit mem acc"),
  token("support.type", re`opaque(?=\s*["{])`),
  words("keyword.operator", re`-> => <= [=<*/]`),
  token("keyword.operator", re`:\+|::|[\\@~]`),
];

/** Any other word before its operands, so that operations new to the compiler need no change here. */
const operation = token("support.function", re`${WORD}(?=@|\s*\(|\s+(?!--)${NAME_CHARACTER})`);

export const grammar = {
  name: "Futhark IR",
  scopeName: "source.futhark-ir",
  patterns: [
    comment,
    ...strings,
    ...annotations,
    ...functions,
    ...prefixes,
    ...variables,
    ...constants,
    label,
    ...keywords,
    operation,
    { match: WORD },
  ],
};

function scope(name: string): string {
  return `${name}.futhark-ir`;
}

function token(name: string, match: string): Rule {
  return { name: scope(name), match };
}

/** Whole words, given with spaces between them. */
function words(name: string, alternatives: string): Rule {
  return token(name, `(?:${alternatives.replaceAll(" ", "|")})${END}`);
}

function captures(names: Record<number, string>): Captures {
  return Object.fromEntries(Object.entries(names).map(([group, name]) => [group, { name: scope(name) }]));
}
