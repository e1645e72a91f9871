// All must agree with `contributes.languages` in package.json.
export const LANGUAGE_ID = "futhark-ir";
export const LANGUAGE_NAME = "Futhark IR";
export const ASSEMBLY_LANGUAGE_ID = "futhark-ir-assembly";
