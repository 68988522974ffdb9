"use strict";
const rowHeight = 20, gutter = 150, minLane = 170;
const classes = new Map(Object.entries({
	failure: "failure", output: "log", action: "action", fault: "fault", fault_ended: "fault", calm: "fault", disk_fault: "fault",
	node_crashed: "crash", unsynced_lost: "crash", message_dropped: "drop", connection_failed: "drop",
	message_sent: "message", message_delivered: "message", message_duplicated: "message", data_delivered: "message", connection_opened: "message",
}));

function element(tag, className, style, text = "") {
	const e = Object.assign(document.createElement(tag), {className, textContent: text, title: text});
	for (const [name, pixels] of Object.entries(style)) e.style[name] = pixels + "px";
	return e;
}

// Only the rows in view exist, so a long trace costs no more to scroll than a short one.
function showTimeline(box) {
	const {lanes, rows} = JSON.parse(box.querySelector("script").textContent);
	const [scroller, head, body, filter, messages, jump] = [".scroller", ".lanes", ".rows", "[type=search]", "[type=checkbox]", ".jump"].map(s => box.querySelector(s));
	const lane = Math.max(minLane, Math.floor((scroller.clientWidth - gutter - 200) / lanes.length));
	const width = Math.max(scroller.clientWidth - 20, gutter + lane * lanes.length + 180), x = i => gutter + i * lane;
	head.style.width = body.style.width = width + "px";
	body.style.setProperty("--lane", lane + "px");
	head.append(...lanes.map((name, i) => element("span", "", {left: x(i), width: lane}, name)));

	let shown = rows;
	function drawRow(r, i) {
		const row = element("div", "row " + (classes.get(r.k) ?? ""), {top: i * rowHeight});
		row.append(element("span", "time", {}, r.t + (r.n ? " #" + r.n : "")));
		const from = r.f ? r.f - 1 : r.l;
		if (from !== r.l) row.append(element("span", from < r.l ? "arrow" : "arrow back", {left: x(Math.min(from, r.l)), width: Math.abs(from - r.l) * lane}));
		const left = x(Math.max(from, r.l));
		row.append(element("span", "text", {left, maxWidth: width - left}, r.x));
		return row;
	}
	function draw() {
		const first = Math.max(0, Math.floor(scroller.scrollTop / rowHeight) - 10);
		body.replaceChildren(...shown.slice(first, first + 50).map((r, i) => drawRow(r, first + i)));
	}
	function select() {
		const wanted = filter.value.toLowerCase();
		shown = rows.filter(r => r.k === "failure" || (messages.checked || classes.get(r.k) !== "message") && (lanes[r.l] + " " + r.x).toLowerCase().includes(wanted));
		body.style.height = shown.length * rowHeight + "px";
		showFailure();
	}
	function showFailure() {
		const at = shown.findIndex(r => r.k === "failure");
		scroller.scrollTop = ((at < 0 ? shown.length : at) + 4) * rowHeight - scroller.clientHeight;
		draw();
	}
	scroller.onscroll = draw;
	filter.oninput = messages.onchange = select;
	jump.onclick = showFailure;
	select();
}

document.querySelectorAll(".timeline").forEach(showTimeline);
for (const button of document.querySelectorAll(".copy")) {
	button.onclick = async () => {
		getSelection().selectAllChildren(button.nextElementSibling);
		await navigator.clipboard.writeText(button.nextElementSibling.textContent);
		button.textContent = "Copied";
	};
}

// A picture measures its text as it loads, which works only in a frame that has been laid out.
const pictures = new IntersectionObserver(entries => {
	for (const {target, isIntersecting} of entries) {
		if (isIntersecting && !target.srcdoc) target.srcdoc = target.dataset.page;
	}
});
addEventListener("load", () => document.querySelectorAll("iframe").forEach(frame => pictures.observe(frame)));
