// The part of the OpenFX 1.5.1 binary interface that Twinshutter uses, under the official names.
#pragma once

#include <cstddef>

typedef int OfxStatus;
typedef double OfxTime;
typedef struct OfxPropertySetStruct* OfxPropertySetHandle;
typedef struct OfxParamSetStruct* OfxParamSetHandle;
typedef struct OfxParamStruct* OfxParamHandle;
typedef struct OfxImageEffectStruct* OfxImageEffectHandle;
typedef struct OfxImageClipStruct* OfxImageClipHandle;
typedef struct OfxImageMemoryStruct* OfxImageMemoryHandle;

struct OfxRectI {
    int x1, y1, x2, y2;
};
struct OfxRectD {
    double x1, y1, x2, y2;
};
struct OfxRangeD {
    double min, max;
};

extern "C" {

struct OfxHost {
    OfxPropertySetHandle host;
    const void* (*fetchSuite)(OfxPropertySetHandle, const char* name, int version);
};

struct OfxPlugin {
    const char* pluginApi;
    int apiVersion;
    const char* pluginIdentifier;
    unsigned int pluginVersionMajor;
    unsigned int pluginVersionMinor;
    void (*setHost)(OfxHost*);
    OfxStatus (*mainEntry)(const char* action, const void* handle, OfxPropertySetHandle in, OfxPropertySetHandle out);
};

struct OfxPropertySuiteV1 {
    OfxStatus (*propSetPointer)(OfxPropertySetHandle, const char* name, int index, void*);
    OfxStatus (*propSetString)(OfxPropertySetHandle, const char* name, int index, const char*);
    OfxStatus (*propSetDouble)(OfxPropertySetHandle, const char* name, int index, double);
    OfxStatus (*propSetInt)(OfxPropertySetHandle, const char* name, int index, int);
    OfxStatus (*propSetPointerN)(OfxPropertySetHandle, const char* name, int count, void* const*);
    OfxStatus (*propSetStringN)(OfxPropertySetHandle, const char* name, int count, const char* const*);
    OfxStatus (*propSetDoubleN)(OfxPropertySetHandle, const char* name, int count, const double*);
    OfxStatus (*propSetIntN)(OfxPropertySetHandle, const char* name, int count, const int*);
    OfxStatus (*propGetPointer)(OfxPropertySetHandle, const char* name, int index, void**);
    OfxStatus (*propGetString)(OfxPropertySetHandle, const char* name, int index, char**);
    OfxStatus (*propGetDouble)(OfxPropertySetHandle, const char* name, int index, double*);
    OfxStatus (*propGetInt)(OfxPropertySetHandle, const char* name, int index, int*);
    OfxStatus (*propGetPointerN)(OfxPropertySetHandle, const char* name, int count, void**);
    OfxStatus (*propGetStringN)(OfxPropertySetHandle, const char* name, int count, char**);
    OfxStatus (*propGetDoubleN)(OfxPropertySetHandle, const char* name, int count, double*);
    OfxStatus (*propGetIntN)(OfxPropertySetHandle, const char* name, int count, int*);
    OfxStatus (*propReset)(OfxPropertySetHandle, const char* name);
    OfxStatus (*propGetDimension)(OfxPropertySetHandle, const char* name, int*);
};

struct OfxParameterSuiteV1 {
    OfxStatus (*paramDefine)(OfxParamSetHandle, const char* type, const char* name, OfxPropertySetHandle*);
    OfxStatus (*paramGetHandle)(OfxParamSetHandle, const char* name, OfxParamHandle*, OfxPropertySetHandle*);
    OfxStatus (*paramSetGetPropertySet)(OfxParamSetHandle, OfxPropertySetHandle*);
    OfxStatus (*paramGetPropertySet)(OfxParamHandle, OfxPropertySetHandle*);
    OfxStatus (*paramGetValue)(OfxParamHandle, ...);
    OfxStatus (*paramGetValueAtTime)(OfxParamHandle, OfxTime, ...);
    OfxStatus (*paramGetDerivative)(OfxParamHandle, OfxTime, ...);
    OfxStatus (*paramGetIntegral)(OfxParamHandle, OfxTime, OfxTime, ...);
    OfxStatus (*paramSetValue)(OfxParamHandle, ...);
    OfxStatus (*paramSetValueAtTime)(OfxParamHandle, OfxTime, ...);
    OfxStatus (*paramGetNumKeys)(OfxParamHandle, unsigned int*);
    OfxStatus (*paramGetKeyTime)(OfxParamHandle, unsigned int, OfxTime*);
    OfxStatus (*paramGetKeyIndex)(OfxParamHandle, OfxTime, int direction, int*);
    OfxStatus (*paramDeleteKey)(OfxParamHandle, OfxTime);
    OfxStatus (*paramDeleteAllKeys)(OfxParamHandle);
    OfxStatus (*paramCopy)(OfxParamHandle to, OfxParamHandle from, OfxTime, const OfxRangeD*);
    OfxStatus (*paramEditBegin)(OfxParamSetHandle, const char* name);
    OfxStatus (*paramEditEnd)(OfxParamSetHandle);
};

struct OfxImageEffectSuiteV1 {
    OfxStatus (*getPropertySet)(OfxImageEffectHandle, OfxPropertySetHandle*);
    OfxStatus (*getParamSet)(OfxImageEffectHandle, OfxParamSetHandle*);
    OfxStatus (*clipDefine)(OfxImageEffectHandle, const char* name, OfxPropertySetHandle*);
    OfxStatus (*clipGetHandle)(OfxImageEffectHandle, const char* name, OfxImageClipHandle*, OfxPropertySetHandle*);
    OfxStatus (*clipGetPropertySet)(OfxImageClipHandle, OfxPropertySetHandle*);
    OfxStatus (*clipGetImage)(OfxImageClipHandle, OfxTime, const OfxRectD*, OfxPropertySetHandle*);
    OfxStatus (*clipReleaseImage)(OfxPropertySetHandle);
    OfxStatus (*clipGetRegionOfDefinition)(OfxImageClipHandle, OfxTime, OfxRectD*);
    int (*abort)(OfxImageEffectHandle);
    OfxStatus (*imageMemoryAlloc)(OfxImageEffectHandle, std::size_t, OfxImageMemoryHandle*);
    OfxStatus (*imageMemoryFree)(OfxImageMemoryHandle);
    OfxStatus (*imageMemoryLock)(OfxImageMemoryHandle, void**);
    OfxStatus (*imageMemoryUnlock)(OfxImageMemoryHandle);
};

struct OfxMessageSuiteV1 {
    OfxStatus (*message)(void* effect, const char* type, const char* id, const char* format, ...);
};

struct OfxMessageSuiteV2 {
    OfxStatus (*message)(void* effect, const char* type, const char* id, const char* format, ...);
    OfxStatus (*setPersistentMessage)(void* effect, const char* type, const char* id, const char* format, ...);
    OfxStatus (*clearPersistentMessage)(void* effect);
};

}  // extern "C"

#define kOfxStatOK 0
#define kOfxStatFailed 1
#define kOfxStatErrUnknown 3
#define kOfxStatErrMissingHostFeature 4
#define kOfxStatErrExists 6
#define kOfxStatErrMemory 8
#define kOfxStatErrBadHandle 9
#define kOfxStatErrBadIndex 10
#define kOfxStatErrValue 11
#define kOfxStatReplyDefault 14

#define kOfxActionCreateInstance "OfxActionCreateInstance"
#define kOfxActionDescribe "OfxActionDescribe"
#define kOfxActionDestroyInstance "OfxActionDestroyInstance"
#define kOfxActionInstanceChanged "OfxActionInstanceChanged"
#define kOfxActionLoad "OfxActionLoad"
#define kOfxActionUnload "OfxActionUnload"
#define kOfxBitDepthByte "OfxBitDepthByte"
#define kOfxBitDepthFloat "OfxBitDepthFloat"
#define kOfxBitDepthHalf "OfxBitDepthHalf"
#define kOfxBitDepthShort "OfxBitDepthShort"
#define kOfxChangeUserEdited "OfxChangeUserEdited"
#define kOfxImageClipPropConnected "OfxImageClipPropConnected"
#define kOfxImageClipPropContinuousSamples "OfxImageClipPropContinuousSamples"
#define kOfxImageClipPropOptional "OfxImageClipPropOptional"
#define kOfxImageComponentAlpha "OfxImageComponentAlpha"
#define kOfxImageComponentRGB "OfxImageComponentRGB"
#define kOfxImageComponentRGBA "OfxImageComponentRGBA"
#define kOfxImageEffectActionDescribeInContext "OfxImageEffectActionDescribeInContext"
#define kOfxImageEffectActionGetClipPreferences "OfxImageEffectActionGetClipPreferences"
#define kOfxImageEffectActionGetFramesNeeded "OfxImageEffectActionGetFramesNeeded"
#define kOfxImageEffectActionGetRegionOfDefinition "OfxImageEffectActionGetRegionOfDefinition"
#define kOfxImageEffectActionGetRegionsOfInterest "OfxImageEffectActionGetRegionsOfInterest"
#define kOfxImageEffectActionGetTimeDomain "OfxImageEffectActionGetTimeDomain"
#define kOfxImageEffectActionIsIdentity "OfxImageEffectActionIsIdentity"
#define kOfxImageEffectActionRender "OfxImageEffectActionRender"
#define kOfxImageEffectContextFilter "OfxImageEffectContextFilter"
#define kOfxImageEffectContextGeneral "OfxImageEffectContextGeneral"
#define kOfxImageEffectContextRetimer "OfxImageEffectContextRetimer"
#define kOfxImageEffectFrameVarying "OfxImageEffectFrameVarying"
#define kOfxImageEffectOutputClipName "Output"
#define kOfxImageEffectPluginApi "OfxImageEffectPluginAPI"
#define kOfxImageEffectPluginPropGrouping "OfxImageEffectPluginPropGrouping"
#define kOfxImageEffectPluginPropHostFrameThreading "OfxImageEffectPluginPropHostFrameThreading"
#define kOfxImageEffectPluginRenderThreadSafety "OfxImageEffectPluginRenderThreadSafety"
#define kOfxImageEffectPropComponents "OfxImageEffectPropComponents"
#define kOfxImageEffectPropContext "OfxImageEffectPropContext"
#define kOfxImageEffectPropFrameRange "OfxImageEffectPropFrameRange"
#define kOfxImageEffectPropPixelDepth "OfxImageEffectPropPixelDepth"
#define kOfxImageEffectPropRegionOfDefinition "OfxImageEffectPropRegionOfDefinition"
#define kOfxImageEffectPropRenderScale "OfxImageEffectPropRenderScale"
#define kOfxImageEffectPropRenderWindow "OfxImageEffectPropRenderWindow"
#define kOfxImageEffectPropSupportedComponents "OfxImageEffectPropSupportedComponents"
#define kOfxImageEffectPropSupportedContexts "OfxImageEffectPropSupportedContexts"
#define kOfxImageEffectPropSupportedPixelDepths "OfxImageEffectPropSupportedPixelDepths"
#define kOfxImageEffectPropSupportsMultiResolution "OfxImageEffectPropSupportsMultiResolution"
#define kOfxImageEffectPropSupportsMultipleClipDepths "OfxImageEffectPropMultipleClipDepths"
#define kOfxImageEffectPropSupportsTiles "OfxImageEffectPropSupportsTiles"
#define kOfxImageEffectPropTemporalClipAccess "OfxImageEffectPropTemporalClipAccess"
#define kOfxImageEffectRenderFullySafe "OfxImageEffectRenderFullySafe"
#define kOfxImageEffectRetimerParamName "SourceTime"
#define kOfxImageEffectSimpleSourceClipName "Source"
#define kOfxImageEffectSuite "OfxImageEffectSuite"
#define kOfxImagePropBounds "OfxImagePropBounds"
#define kOfxImagePropData "OfxImagePropData"
#define kOfxImagePropPixelAspectRatio "OfxImagePropPixelAspectRatio"
#define kOfxImagePropRegionOfDefinition "OfxImagePropRegionOfDefinition"
#define kOfxImagePropRowBytes "OfxImagePropRowBytes"
#define kOfxImagePropUniqueIdentifier "OfxImagePropUniqueIdentifier"
#define kOfxMessageError "OfxMessageError"
#define kOfxMessageSuite "OfxMessageSuite"
#define kOfxParamInvalidateAll "OfxParamInvalidateAll"
#define kOfxParamPropAnimates "OfxParamPropAnimates"
#define kOfxParamPropCacheInvalidation "OfxParamPropCacheInvalidation"
#define kOfxParamPropChoiceOption "OfxParamPropChoiceOption"
#define kOfxParamPropDefault "OfxParamPropDefault"
#define kOfxParamPropDigits "OfxParamPropDigits"
#define kOfxParamPropDisplayMax "OfxParamPropDisplayMax"
#define kOfxParamPropDisplayMin "OfxParamPropDisplayMin"
#define kOfxParamPropGroupOpen "OfxParamPropGroupOpen"
#define kOfxParamPropHint "OfxParamPropHint"
#define kOfxParamPropIncrement "OfxParamPropIncrement"
#define kOfxParamPropMax "OfxParamPropMax"
#define kOfxParamPropMin "OfxParamPropMin"
#define kOfxParamPropParent "OfxParamPropParent"
#define kOfxParamPropScriptName "OfxParamPropScriptName"
#define kOfxParamPropSecret "OfxParamPropSecret"
#define kOfxParamPropStringFilePathExists "OfxParamPropStringFilePathExists"
#define kOfxParamPropStringMode "OfxParamPropStringMode"
#define kOfxParamStringIsFilePath "OfxParamStringIsFilePath"
#define kOfxParamStringIsSingleLine "OfxParamStringIsSingleLine"
#define kOfxParamTypeBoolean "OfxParamTypeBoolean"
#define kOfxParamTypeChoice "OfxParamTypeChoice"
#define kOfxParamTypeDouble "OfxParamTypeDouble"
#define kOfxParamTypeGroup "OfxParamTypeGroup"
#define kOfxParamTypeInteger "OfxParamTypeInteger"
#define kOfxParamTypePushButton "OfxParamTypePushButton"
#define kOfxParamTypeString "OfxParamTypeString"
#define kOfxParameterSuite "OfxParameterSuite"
#define kOfxPropChangeReason "OfxPropChangeReason"
#define kOfxPropInstanceData "OfxPropInstanceData"
#define kOfxPropLabel "OfxPropLabel"
#define kOfxPropLongLabel "OfxPropLongLabel"
#define kOfxPropName "OfxPropName"
#define kOfxPropPluginDescription "OfxPropPluginDescription"
#define kOfxPropShortLabel "OfxPropShortLabel"
#define kOfxPropTime "OfxPropTime"
#define kOfxPropType "OfxPropType"
#define kOfxPropertySuite "OfxPropertySuite"
#define kOfxTypeParameter "OfxTypeParameter"
