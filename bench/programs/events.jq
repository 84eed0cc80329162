# A service's log is made, printed, parsed again and summed up: paths, grouping, sorting, text and regular expressions.
def draws($count): foreach range($count) as $_ (1; . * 48271 % 2147483647);
def event: {
  time: (1700000000 + . % 2000000 | todate),
  user: {name: "user\(. % 701)", plan: ["free", "team", "firm"][. % 3]},
  path: "/\(["shop", "blog", "help", "account"][. / 7 % 4])/\(. % 97)?page=\(. % 5)",
  status: (if . % 11 == 0 then 500 elif . % 7 == 0 then 404 else 200 end),
  spans: [range(1 + . % 4) as $step | {name: "step\($step)", took: (. / ($step + 3) % 400)}]
};

[draws(15000) | event | tojson] | map(fromjson) | {
  sections: (map(. + (.path | capture("^/(?<section>[a-z]+)/(?<item>[0-9]+)"))) | group_by(.section)
             | map({key: .[0].section, value: {items: (map(.item | tonumber) | unique | length),
                                               took: (map(.spans[].took) | add / length)}}) | from_entries),
  failures: (reduce (.[] | select(.status >= 400)) as $event ({}; .[$event.user.name] += 1)
             | to_entries | sort_by(-.value, .key) | .[:10]),
  days: (map(.time | split("T")[0]) | group_by(.) | map([.[0], length] | @csv)),
  slowest: (map(.spans |= max_by(.took) | del(.user.plan) | .user.name |= ascii_upcase) | sort_by(.spans.took) | .[-5:]),
  numbers: ([.[:2000] | .. | numbers] | length)
}
