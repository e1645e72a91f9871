// The page of the Profile panel.
import { type Child, html } from "../dom";
import { onData } from "../host";
import { type Finding, isGpu, type Profile, type Shown } from "./data";
import { lineLink, sourceLink } from "./links";
import { memoryChart } from "./memory";
import * as tables from "./tables";
import { bytes, count } from "./units";

onData((shown: Shown) => {
  const { profile, heading } = shown;
  const findings = profile.findings.map((it) => finding(shown, it));
  const sections: tables.Section[] = [
    ["Findings", findings.length > 0 ? html("ol", {}, findings) : undefined],
    ["Totals", totals(profile)],
    tables.kernels(shown),
    ["Memory", profile.blocks.length > 0 ? memoryChart(profile) : undefined],
    tables.sourceLines(shown),
    tables.thresholds(shown),
    tables.accesses(shown),
    ...tables.statements(shown),
  ];
  document.body.replaceChildren(
    html("main", {}, [
      html("h1", { title: heading }, [heading]),
      html("p", { class: "faint" }, [profile.note]),
      ...sections.flatMap(([title, content]) =>
        content ? [html("details", { open: "" }, [html("summary", {}, [title]), content])] : [],
      ),
    ]),
  );
});

function finding(shown: Shown, { line, source, message, advice }: Finding): HTMLElement {
  const words = message
    .split("`")
    .map((piece, position) => (position % 2 ? html("code", {}, [piece]) : piece));
  const place: Child[] = source ? [" (", sourceLink(shown, source), ")"] : [];
  return html("li", {}, [
    lineLink(line, `Line ${line}`),
    ...place,
    ": ",
    ...words,
    " ",
    html("span", { class: "faint" }, [advice]),
  ]);
}

function totals(profile: Profile): HTMLElement {
  const onGpu = { Launches: count(profile.launches), "Host reads": count(profile.host_reads) };
  const all = {
    Work: count(profile.work),
    Depth: count(profile.depth),
    ...(isGpu(profile) && onGpu),
    Allocated: bytes(profile.bytes_allocated),
    Peak: bytes(profile.peak_bytes),
    Copied: bytes(profile.bytes_copied),
    "By manifest": bytes(profile.bytes_manifested),
  };
  const items = Object.entries(all).map(([what, amount]) =>
    html("div", {}, [html("dt", { class: "faint" }, [what]), html("dd", {}, [amount])]),
  );
  return html("dl", {}, items);
}
