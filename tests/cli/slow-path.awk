# The critical paths of all slices called `target`, walked in the most obvious way, on slices and
# links of threads. It reads lines of "slice ID PARENT THREAD START END NAME", parents first, and of
# "link CAUSE EFFECT LEFT ARRIVED". It prints what each slice owns, and the time in transit.

$1 == "slice" {
    order[++slices] = $2
    parent[$2] = $3 != "-" ? $3 : "thread " $4
    start[$2] = $5
    end[$2] = $6
    inside[$2] = inside[$3] || $7 == target
    is_target[$2] = $7 == target && !inside[$3]
}

$1 == "link" {
    cause[++links] = $2
    effect[links] = $3
    left[links] = $4
    arrived[links] = $5
}

function max(a, b) { return a > b ? a : b }
function min(a, b) { return a < b ? a : b }

function own(id, time) {
    time = min(now, max(time, first))
    owned[id] += now - time
    now = time
}

function walk(goal,    at, is_back, floor, latest, child, link, i, id) {
    at = goal
    first = cut[goal] = start[goal]
    for (now = end[goal]; now > first;) {
        latest = floor = at ~ /^thread/ ? first : min(now, max(cut[at], first))
        child = link = ""
        for (i = 1; i <= slices; i++) {
            id = order[i]
            if (parent[id] == at && start[id] < now && start[id] < end[id] && !(is_back && end[id] > now) &&
                end[id] > floor && end[id] >= latest)
                latest = end[child = id]
        }
        for (i = 1; i <= links; i++) {
            if (effect[i] == at && arrived[i] <= now && arrived[i] >= latest)
                latest = arrived[link = i]
        }
        if (at ~ /^thread/ && child == "") {
            at = goal
            is_back = 0
            continue
        }
        own(at ~ /^thread/ ? goal : at, latest)
        is_back = child == "" && link == ""
        if (link != "") {
            own("queued", left[link])
            at = cause[link]
            cut[at] = start[at]
        } else if (child != "") {
            cut[at = child] = max(start[child], floor)
        } else {
            at = parent[at]
        }
    }
}

END {
    for (id in start)
        cut[id] = start[id]
    for (n = 1; n <= slices; n++) {
        if (is_target[order[n]])
            walk(order[n])
    }
    for (id in owned) {
        if (owned[id] > 0)
            print id, owned[id]
    }
}
