"""The kubelet's settings with their Go types (k8s.io/kubelet, config/v1beta1/types.go).

A mapping is a struct, a list of one type is a slice, and a text names any other type.
"""

from typing import Any

from gitsync.model.durations import go_seconds
from gitsync.model.objects import Object
from gitsync.model.quantities import canonical


def _each(go_type: Any, names: str) -> Object:
    return dict.fromkeys(names.split(), go_type)


FIELDS: Object = {
    **_each(
        "bool",
        """enableContentionProfiling kernelMemcgNotification protectKernelDefaults rotateCertificates runOnce
        serverTLSBootstrap""",
    ),
    **_each(
        "*bool",
        """cgroupsPerQOS cpuCFSQuota enableControllerAttachDetach enableDebugFlagsHandler
        enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler
        enableSystemLogQuery failCgroupV1 failSwapOn localStorageCapacityIsolation makeIPTablesUtilChains
        mergeDefaultEvictionSettings registerNode seccompDefault serializeImagePulls singleProcessOOMKill""",
    ),
    **_each(
        "string",
        """address apiVersion cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy
        containerLogMaxSize containerRuntimeEndpoint contentType cpuManagerPolicy hairpinMode
        healthzBindAddress imagePullCredentialsVerificationPolicy imageServiceEndpoint kind kubeletCgroups
        kubeReservedCgroup memoryManagerPolicy memoryReservationPolicy podCIDR podLogsDir providerID
        reservedSystemCPUs showHiddenMetricsForVersion staticPodPath staticPodURL systemCgroups
        systemReservedCgroup tlsCertFile tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy
        topologyManagerScope volumePluginDir""",
    ),
    **_each(
        "int32",
        """eventBurst evictionMaxPodGracePeriod kubeAPIBurst maxPods nodeLeaseDurationSeconds podsPerCore port
        readOnlyPort registryBurst""",
    ),
    **_each(
        "*int32",
        """containerLogMaxFiles containerLogMaxWorkers eventRecordQPS healthzPort imageGCHighThresholdPercent
        imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIQPS maxParallelImagePulls
        nodeStatusMaxImages oomScoreAdj registryPullQPS""",
    ),
    **_each(
        "Duration",
        """cpuManagerReconcilePeriod evictionPressureTransitionPeriod fileCheckFrequency httpCheckFrequency
        imageMaximumGCAge imageMinimumGCAge nodeStatusReportFrequency nodeStatusUpdateFrequency
        runtimeRequestTimeout shutdownGracePeriod shutdownGracePeriodCriticalPods
        streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod""",
    ),
    **_each("*Duration", "containerLogMonitorInterval cpuCFSQuotaPeriod"),
    **_each(
        "map[string]string",
        """cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod
        kubeReserved qosReserved systemReserved topologyManagerPolicyOptions""",
    ),
    **_each(
        ["string"],
        """allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist
        tlsCipherSuites""",
    ),
    "authentication": {
        "anonymous": {"enabled": "*bool"},
        "webhook": {"enabled": "*bool", "cacheTTL": "Duration"},
        "x509": {"clientCAFile": "string"},
    },
    "authorization": {
        "mode": "string",
        "webhook": _each("Duration", "cacheAuthorizedTTL cacheUnauthorizedTTL"),
    },
    "crashLoopBackOff": {"maxContainerRestartPeriod": "*Duration"},
    "featureGates": "map[string]bool",
    "logging": {
        "flushFrequency": "any",
        "format": "string",
        "options": "struct",
        "verbosity": "int64",
        "vmodule": ["struct"],
    },
    "maxOpenFiles": "int64",
    "memorySwap": {"swapBehavior": "string"},
    "memoryThrottlingFactor": "*float64",
    "podPidsLimit": "*int64",
    "registerWithTaints": [_each("string", "effect key timeAdded value")],
    "reservedMemory": [{"numaNode": "int32", "limits": "map[string]Quantity"}],
    "resolvConf": "*string",
    "shutdownGracePeriodByPodPriority": [{"priority": "int32", "shutdownGracePeriodSeconds": "int64"}],
    "staticPodURLHeader": "map[string][]string",
    "tlsCurvePreferences": ["int32"],
    "tracing": {"endpoint": "*string", "samplingRatePerMillion": "*int32"},
    "userNamespaces": {"idsPerPod": "*int64"},
}
_POINTED_STRUCTS = ("tracing", "userNamespaces")
_TYPE_META = ("apiVersion", "kind")


def _held(value: Any, go_type: Any) -> Any:
    if isinstance(go_type, dict) and isinstance(value, dict):
        names = {name.lower(): name for name in go_type}
        found: Object = {}
        for key, item in value.items():
            if (name := names.get(key.lower())) and item is not None:
                held, pointer = _held(item, go_type[name]), str(go_type[name]).startswith("*")
                found |= {name: held} if held or pointer or name in _POINTED_STRUCTS else {}
        return found
    if isinstance(go_type, list) and isinstance(value, list):
        return [_held(item, go_type[0]) for item in value]
    if go_type in ("Duration", "*Duration") and isinstance(value, str):
        return value if (seconds := go_seconds(value)) is None else seconds
    if go_type == "map[string]Quantity" and isinstance(value, dict):
        return {name: canonical(size) or size for name, size in value.items()}
    return value


def decoded(stated: Object) -> Object:
    """Settings as Go holds them: names match in any case, and durations are seconds.

    Unknown fields are gone, and so are zeros, except behind a pointer.
    """
    return {name: value for name, value in _held(stated, FIELDS).items() if name not in _TYPE_META}
