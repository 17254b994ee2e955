"""The kubelet's settings and their types (k8s.io/kubelet, config/v1beta1/types.go)."""

from gitsync.kinds.schema import ANYTHING, BOOLEAN, INTEGER, LABELS, OPEN, STRING, STRINGS, fields, list_of
from gitsync.model.objects import Object

DURATION: Object = {"type": "string", "format": "duration"}
INT32: Object = {"type": "integer", "format": "int32"}
QUANTITY: Object = {"format": "quantity"}


def _each(schema: Object, names: str) -> dict[str, Object]:
    return dict.fromkeys(names.split(), schema)


def _map_of(schema: Object) -> Object:
    return {"type": "object", "additionalProperties": schema}


SETTINGS = fields(
    **_each(
        BOOLEAN,
        """cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach
        enableDebugFlagsHandler enableDebuggingHandlers enableProfilingHandler enableServer
        enableSystemLogHandler enableSystemLogQuery failCgroupV1 failSwapOn kernelMemcgNotification
        localStorageCapacityIsolation makeIPTablesUtilChains mergeDefaultEvictionSettings
        protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault serializeImagePulls
        serverTLSBootstrap singleProcessOOMKill""",
    ),
    **_each(
        STRING,
        """address apiVersion cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy
        containerLogMaxSize containerRuntimeEndpoint contentType cpuManagerPolicy hairpinMode
        healthzBindAddress imagePullCredentialsVerificationPolicy imageServiceEndpoint kind kubeletCgroups
        kubeReservedCgroup memoryManagerPolicy memoryReservationPolicy podCIDR podLogsDir providerID
        reservedSystemCPUs resolvConf showHiddenMetricsForVersion staticPodPath staticPodURL systemCgroups
        systemReservedCgroup tlsCertFile tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy
        topologyManagerScope volumePluginDir""",
    ),
    **_each(
        INT32,
        """containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod
        healthzPort imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit
        iptablesMasqueradeBit kubeAPIBurst kubeAPIQPS maxParallelImagePulls maxPods nodeLeaseDurationSeconds
        nodeStatusMaxImages oomScoreAdj podsPerCore port readOnlyPort registryBurst registryPullQPS""",
    ),
    **_each(INTEGER, "maxOpenFiles podPidsLimit"),
    **_each(
        DURATION,
        """containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod
        evictionPressureTransitionPeriod fileCheckFrequency httpCheckFrequency imageMaximumGCAge
        imageMinimumGCAge nodeStatusReportFrequency nodeStatusUpdateFrequency runtimeRequestTimeout
        shutdownGracePeriod shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout syncFrequency
        volumeStatsAggPeriod""",
    ),
    **_each(
        LABELS,
        """cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod
        kubeReserved qosReserved systemReserved topologyManagerPolicyOptions""",
    ),
    **_each(
        STRINGS,
        """allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist
        tlsCipherSuites""",
    ),
    authentication=fields(
        anonymous=fields(enabled=BOOLEAN),
        webhook=fields(enabled=BOOLEAN, cacheTTL=DURATION),
        x509=fields(clientCAFile=STRING),
    ),
    authorization=fields(
        mode=STRING, webhook=fields(cacheAuthorizedTTL=DURATION, cacheUnauthorizedTTL=DURATION)
    ),
    crashLoopBackOff=fields(maxContainerRestartPeriod=DURATION),
    featureGates=_map_of(BOOLEAN),
    logging=fields(
        flushFrequency=ANYTHING, format=STRING, options=OPEN, verbosity=INTEGER, vmodule=list_of(OPEN)
    ),
    memorySwap=fields(swapBehavior=STRING),
    memoryThrottlingFactor={"type": "number"},
    registerWithTaints=list_of(fields(effect=STRING, key=STRING, timeAdded=STRING, value=STRING)),
    reservedMemory=list_of(fields(numaNode=INT32, limits=_map_of(QUANTITY))),
    shutdownGracePeriodByPodPriority=list_of(fields(priority=INT32, shutdownGracePeriodSeconds=INTEGER)),
    staticPodURLHeader=_map_of(STRINGS),
    tlsCurvePreferences=list_of(INT32),
    tracing=fields(endpoint=STRING, samplingRatePerMillion=INT32),
    userNamespaces=fields(idsPerPod=INTEGER),
)
