// Chart.js's configuration for a canvas. The server has already chosen, ordered and worded everything in it.
const SERIES_COLOURS = 10;
const LONGEST_LABEL = 24;
const LONGEST_SERIES_NAME = 40;
const MOST_MARKED_POINTS = 40;

const language = document.documentElement.lang;

/** An axis's numbers, in the unit that the table has. The short forms, such as 1.2M, end at trillions. */
function tickWriter(unit) {
  const [compact, scientific] = ["compact", "scientific"].map((notation) => new Intl.NumberFormat(language, { notation, maximumSignificantDigits: 4 }));
  const written = (size) => (size >= 1e15 ? scientific : compact).format(size);
  // A code such as USD stands apart from the figure.
  const symbol = unit.replace(/[a-z]$/i, "$&\u00a0");
  return (value) => (value < 0 ? "-" : "") + (unit === "%" ? `${written(Math.abs(value) * 100)}%` : symbol + written(Math.abs(value)));
}

/** A canvas cannot read light-dark(), so the browser works each colour out on the canvas's own style. */
function colourOf(canvas, name) {
  canvas.style.color = `var(--${name})`;
  return getComputedStyle(canvas).color;
}

function shortened(label, longest = LONGEST_LABEL) {
  const characters = [...label];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : label;
}

function dataset(data, series, place, colour) {
  const own = colour(`series-${place % SERIES_COLOURS}`);
  // A legend does not wrap a long name.
  const shared = { label: shortened(series.name, LONGEST_SERIES_NAME), data: series.points.map((point) => point?.number ?? null) };
  if (data.kind === "pie") {
    const backgroundColor = series.points.map((_point, slice) => colour(`series-${slice % SERIES_COLOURS}`));
    return { ...shared, backgroundColor, borderColor: colour("surface"), borderWidth: 2 };
  }
  const axis = { [data.sideways ? "xAxisID" : "yAxisID"]: series.apart ? "second" : "figures" };
  if (data.kind === "bar") return { ...shared, ...axis, backgroundColor: own, borderRadius: data.stacked ? 0 : 3, maxBarThickness: 48 };
  // A point between two gaps has no line to show it.
  const isAlone = (at) => shared.data[at - 1] == null && shared.data[at + 1] == null;
  const pointRadius = ({ dataIndex }) => (data.labels.length <= MOST_MARKED_POINTS || isAlone(dataIndex) ? 2.5 : 0);
  return { ...shared, ...axis, borderColor: own, backgroundColor: own, borderWidth: 2, pointRadius, pointHoverRadius: 5, pointHitRadius: 12 };
}

function scales(data, colour) {
  const [along, across] = data.sideways ? ["y", "x"] : ["x", "y"];
  const apart = data.series.find((series) => series.apart);
  const figures = ([first, ...others]) => ({
    type: "linear",
    axis: across,
    stacked: data.stacked,
    beginAtZero: true,
    border: { display: false },
    grid: { color: colour("line"), drawTicks: false },
    title: { display: Boolean(apart), text: first.name, color: colour("text-muted") },
    ticks: {
      color: colour("text-muted"),
      padding: 6,
      maxTicksLimit: 6,
      maxRotation: 0,
      precision: [first, ...others].every((series) => series.whole) ? 0 : undefined,
      callback: tickWriter(others.every((series) => series.unit === first.unit) ? first.unit : ""),
    },
  });
  const found = {
    [along]: {
      stacked: data.stacked,
      grid: { display: false },
      border: { color: colour("line-strong") },
      title: { display: Boolean(data.axis_title), text: data.axis_title, color: colour("text-muted") },
      ticks: {
        color: colour("text-soft"),
        autoSkip: data.is_run,
        autoSkipPadding: 16,
        maxRotation: data.is_run ? 0 : 50,
        callback(place) {
          return shortened(data.labels[place], Math.min(LONGEST_LABEL, Math.round(this.chart.width / 20)));
        },
      },
    },
    figures: { ...figures(data.series.filter((series) => !series.apart)), position: data.sideways ? "bottom" : "left" },
  };
  if (apart) found.second = { ...figures([apart]), position: data.sideways ? "top" : "right", grid: { display: false } };
  return found;
}

export function configuration(canvas, openRecords) {
  const data = JSON.parse(canvas.dataset.chart);
  const colour = (name) => colourOf(canvas, name);
  const pointAt = ({ datasetIndex, index, dataIndex }) => data.series[datasetIndex].points[index ?? dataIndex];
  const keysAt = (event, chart) => {
    const [hit] = chart.getElementsAtEventForMode(event, "nearest", { intersect: true }, false);
    return hit && pointAt(hit)?.keys;
  };
  const isPie = data.kind === "pie";
  const bars = data.labels.length * (data.stacked ? 1 : data.series.length);
  if (data.sideways) canvas.parentElement.style.minHeight = `max(var(--chart-height, 18rem), ${4 + Math.max(data.labels.length * 1.25, bars * 0.75)}rem)`;
  Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
  return {
    type: isPie ? "doughnut" : data.kind,
    data: {
      labels: data.labels,
      datasets: data.series.map((series, place) => dataset(data, series, place, colour)),
    },
    plugins: [
      {
        id: "cursor",
        // `onHover` is not called once the pointer has left the plot for an axis or the legend.
        afterEvent(chart, { event, inChartArea }) {
          canvas.style.cursor = inChartArea && keysAt(event, chart) ? "pointer" : "";
        },
      },
    ],
    options: {
      locale: language,
      animation: false,
      maintainAspectRatio: false,
      indexAxis: data.sideways ? "y" : "x",
      scales: isPie ? {} : scales(data, colour),
      interaction: isPie ? {} : { mode: "index", axis: data.sideways ? "y" : "x", intersect: false },
      onClick: (event, _elements, chart) => {
        const keys = keysAt(event, chart);
        if (keys) openRecords(keys, event.native);
      },
      plugins: {
        legend: {
          display: data.series.length > 1,
          position: "bottom",
          title: { display: Boolean(data.legend_title), text: data.legend_title, padding: { top: 8 }, color: colour("text-muted") },
          labels: { color: colour("text-soft"), usePointStyle: true, boxWidth: 8, boxHeight: 8, padding: 12 },
        },
        tooltip: {
          usePointStyle: true,
          boxPadding: 4,
          filter: (item) => Boolean(pointAt(item)),
          callbacks: {
            title: ([item]) => item && data.labels[item.dataIndex],
            label: (item) => `${item.dataset.label}: ${pointAt(item).text}`,
          },
        },
      },
    },
  };
}
