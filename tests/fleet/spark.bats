#!/usr/bin/env bats
# examples/fleet-spark.py, on a master and two workers that spark-submit starts on loopback.
load fleet

setup_file() {
    make_fleet
    make_doomed_tool "$PWD/bin" 'executor.CoarseGrainedExecutorBackend'
    export PATH=$PWD/bin:$PATH:$FLEET_ENV/bin JAVA_HOME=$FLEET_ENV/lib/jvm
    export PYSPARK_PYTHON=$FLEET_ENV/bin/python SPARK_LOCAL_DIRS=$PWD
    export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
    # Java would leave unpacked libraries and its counters in /tmp.
    export JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=$PWD -XX:-UsePerfData"
    SPARK_HOME=$("$PYSPARK_PYTHON" -c 'import pyspark; print(pyspark.__path__[0])')
    export SPARK_HOME
}

# fleet LIST OUTPUT TOOL [OPTION...]
fleet() {
    "$FLEET_ENV/bin/spark-submit" --master 'local-cluster[2,1,1024]' --conf spark.ui.enabled=false \
        --conf spark.log.level=ERROR "$ROOT/examples/fleet-spark.py" "$BATS_FILE_TMPDIR/$1" "${@:2}"
}

@test "statistics on Spark are those of one process, though an executor is lost" {
    mkdir "$BATS_FILE_TMPDIR/bin/armed"
    fleet whole fleet.json trace-stat --by name,depth
    [ -e "$BATS_FILE_TMPDIR/bin/killed" ]
    in_one_process whole trace-stat --json --by name,depth | cmp - fleet.json
}

@test "a damaged trace is named on Spark, and the call tree is that of one process" {
    run -3 fleet damaged fleet.tree trace-callgraph --root none
    expect_in "$output" "trace-callgraph: $BATS_FILE_TMPDIR/cut.json:"
    run -3 in_one_process damaged trace-callgraph --root none -o one.tree
    cmp one.tree fleet.tree
}

@test "there is no result on Spark if a trace cannot be read" {
    run -2 fleet unreadable fleet.json trace-stat
    expect_in "$output" 'absent.json: cannot open'
    [ ! -e fleet.json ]
}

@test "requests that lie in several files are joined on Spark" {
    fleet spans fleet.json trace-critical trace-stat --by process
    check_spans
}

@test "each rank is linked on an executor" {
    fleet ranks fleet.json trace-link trace-stat --by rank,step,gpu
    check_ranks
}
