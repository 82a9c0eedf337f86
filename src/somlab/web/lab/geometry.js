// Arithmetic on points, for drawing only.


/** @param {Point} a @param {Point} b */
export const plus = (a, b) => a.map((value, axis) => value + b[axis]);
/** @param {Point} a @param {Point} b */
export const minus = (a, b) => a.map((value, axis) => value - b[axis]);
/** @param {Point} a @param {number} factor */
export const times = (a, factor) => a.map((value) => value * factor);
/** @param {Point} a @param {Point} b */
export const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
/** @param {Point} a */
export const length = (a) => Math.hypot(...a);
/** @param {Point} a @param {Point} b */
export const distance = (a, b) => length(minus(a, b));
/** @param {Point} a @param {Point} b @param {number} share */
export const between = (a, b, share) => a.map((value, axis) => value + (b[axis] - value) * share);
/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** The signed angle that turns `a` onto `b`, the short way. @param {Point} a @param {Point} b */
export const angle = (a, b) => Math.atan2(a[0] * b[1] - a[1] * b[0], a[0] * b[0] + a[1] * b[1]);

/** @param {Point} point @param {number} turn */
export function turned([x, y], turn) {
  return [x * Math.cos(turn) - y * Math.sin(turn), x * Math.sin(turn) + y * Math.cos(turn)];
}

/** Part of the way from `a` to `b`, going round the origin. @param {Point} a @param {Point} b @param {number} share */
export function swung(a, b, share) {
  if (!length(a) || !length(b)) return between(a, b, share);
  return times(turned(a, angle(a, b) * share), 1 + (length(b) / length(a) - 1) * share);
}

/** The index of the point nearest to `to`. @param {Point[]} points @param {Point} to */
export function nearest(points, to) {
  const distances = points.map((point) => distance(point, to));
  return distances.reduce((best, value, index) => (value < distances[best] ? index : best), 0);
}

/** The part of a convex polygon where normal · point + offset ≥ 0.
 * @param {Point[]} polygon @param {Point} normal @param {number} offset */
export function clipped(polygon, normal, offset) {
  const heights = polygon.map((point) => dot(normal, point) + offset);
  if (heights.every((height) => height >= 0)) return polygon;
  return polygon.flatMap((point, i) => {
    const next = (i + 1) % polygon.length;
    const crosses = heights[i] >= 0 !== heights[next] >= 0;
    const cut = crosses ? [between(point, polygon[next], heights[i] / (heights[i] - heights[next]))] : [];
    return heights[i] >= 0 ? [point, ...cut] : cut;
  });
}

/** Each site's Voronoi cell within a frame. @param {Point[]} sites @param {Point[]} frame */
export function voronoi(sites, frame) {
  const squares = new Float64Array(sites.length);
  return sites.map(([x, y], own) => {
    sites.forEach((other, i) => (squares[i] = i === own ? Infinity : (other[0] - x) ** 2 + (other[1] - y) ** 2));
    // Nearest first: once a site is twice as far as the cell's farthest corner, none of the rest can cut it.
    for (let cell = frame; ; ) {
      let next = 0;
      for (let i = 1; i < squares.length; i++) if (squares[i] < squares[next]) next = i;
      if (!cell.some((corner) => 4 * ((corner[0] - x) ** 2 + (corner[1] - y) ** 2) > squares[next])) return cell;
      const [u, v] = sites[next];
      cell = squares[next] === 0 && next < own ? [] : clipped(cell, [x - u, y - v], (u * u + v * v - x * x - y * y) / 2);
      squares[next] = Infinity;
    }
  });
}
