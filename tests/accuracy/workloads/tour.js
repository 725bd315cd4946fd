// SPDX-License-Identifier: GPL-2.0-only
// A tour of ES5 and its library. Nothing here depends on an address or on the time.
var out = [];
function say() { for (var i = 0; i < arguments.length; i++) out.push(String(arguments[i])); }
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
say(fib(7), 7 % 3, 1 << 4, -9 >> 1, -9 >>> 28, 5 & 3, 5 | 3, 5 ^ 3, ~5, 0x1f, 1.5e3, .25, void 0);
outer: for (var i = 0; i < 6; ++i) {
	var x = i / 4;
	switch (i) { case 1: continue outer; case 2: x *= 2; break; case 5: break outer; default: x--; }
	do { x += 1; } while (x < 2);
	while (x > 0 && !(x === 7) || false) x -= 1.25;
	say(x, i == "3", i != null, i <= x, i >= "2", typeof x, +"12", "a" < "b", (i, x));
}
function Shape(w) { this.w = w; }
Shape.prototype = { area: function (k) { return this.w * k; }, get twice() { return 2 * this.w; },
	set twice(v) { this.w = v / 2; }, valueOf: function () { return this.w; } };
var shape = new Shape(3);
shape.twice = 10;
say(shape.area.call(shape, 2), shape.area.apply(shape, [3]), shape.area.bind(shape, 4)(), shape + 1,
    shape instanceof Shape, "w" in shape, shape.hasOwnProperty("w"), Shape.prototype.isPrototypeOf(shape), fib.toString());
var bag = Object.create(shape, { a: { value: 1, enumerable: true } });
for (i = 0; i < 30; i++) bag["k" + i * 7 % 31] = i;
for (var key in bag) if (key.length > 2) delete bag[key];
Object.defineProperty(bag, "b", { get: function () { return 2; } });
with (bag) say(a, b);
say(Object.keys(bag), Object.getOwnPropertyNames(bag), Object.getOwnPropertyDescriptor(bag, "a").value,
    Object.isFrozen(Object.freeze({ a: 1 })), Object.isSealed(Object.seal({ a: 1 })), Object.isExtensible(bag), {});
var list = [5, 3, , 9, 1];
for (i = 0; i < 12; i++) list.push(i * 37 % 11);
list.sort(); list.sort(function (a, b) { return b - a; }); list.reverse(); list.unshift(4); list.splice(2, 2, 8);
say(list.pop(), list.shift(), list.slice(1, 4).concat([1], 2).join("-"), list.indexOf(9), list.lastIndexOf(1), Array.isArray(list));
say(list.map(fib.bind(null, 1)).filter(isFinite).reduce(function (a, b) { return a + b; }), list.some(isNaN), list.every(Boolean));
list.length = 3; list.forEach(function (v) { say(v); });
var s = " The quick (brown) fox,\t12 jumps \u20ac\x41 \u00c4 "; /* a comment */
say(s.toUpperCase(), s.toLowerCase(), s.trim(), s.charAt(3), s.charCodeAt(4), s[5], s.slice(2, -2), s.substring(9, 4),
    s.indexOf("fox"), s.lastIndexOf("o"), s.split(" "), s.split(/[,\s]+/), s.concat("x"), s.localeCompare("a"), String.fromCharCode(228));
say(s.match(/(\d+) (\w{2,4}?)p/), s.match(/[a-f]|\bq/gi), s.search(/x(?=,)/), s.replace(/(o)(.)/g, "$2$1"),
    s.replace("fox", function (m) { return m + m; }), /^(?:a|b)*(c)\1[^\D]$/m.test("abcc1"), new RegExp("u.", "g").exec(s), /a\/b/);
say((255).toString(16), 1.255.toFixed(2), 1234.5.toExponential(1), 0.00012.toPrecision(3), 1e21, 1 / 3, parseInt("7f", 16),
    parseFloat("2.5e-3x"), new Number(4) + 1, new Boolean(true).toString(), new String("ab").length, encodeURIComponent(s), decodeURI("%41%20"));
say(Math.floor(2.5), Math.ceil(2.5), Math.round(2.5), Math.abs(-1), Math.max(1, 2), Math.min(1, 2), Math.pow(2, 8), Math.sqrt(2), Math.sin(1));
var date = new Date(Date.UTC(2001, 1, 3, 4, 5, 6));
date.setUTCMonth(7); date.setUTCHours(3);
say(date.toISOString(), date.getUTCDay(), date.getFullYear(), date.getUTCDate(), Date.parse("2001-02-03T04:05:06Z"), date.toJSON(), date.toUTCString());
say(JSON.stringify(JSON.parse('{"a": [1, -2.5e1, true, null, "x\\n\\u0041"], "b": {}}', function (k, v) { return v; }), null, 2));
["x = = 1", "null.a", "missing()", "throw new RangeError('r')", "new Array(1).length()", "'use strict'; undeclared = 1",
 "/(/", "'open", "1 + 2 * 3"].forEach(function (bad) {
	try { say(eval(bad)); } catch (e) { say(e, e.name); } finally { say("done"); }
});
say(new Function("a", "b", "return a + b")(1, 2), Duktape.enc("jx", { a: [1, "s", null], f: /x/ }));
Duktape.gc();
