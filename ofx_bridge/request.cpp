#include "request.h"

#include <algorithm>

#include "engine.h"
#include "generated.h"
#include "image.h"

namespace {

std::string corners_of(OfxRectI rectangle) {
    return packed({double(rectangle.x1), double(rectangle.y1), double(rectangle.x2), double(rectangle.y2)});
}

class Request {
public:
    Request(Instance& instance, Properties arguments, bool rendering)
        : instance_(instance), arguments_(arguments), rendering_(rendering), time_(arguments.handle ? arguments.number(kOfxPropTime) : 0) {}

    Message run(const std::string& action) {
        // Fusion and Vegas misreport the scale on images, but not here.
        const bool scaled = arguments_.handle && action != "frames";
        const auto scale = [&](int axis) { return scaled ? arguments_.number(kOfxImageEffectPropRenderScale, axis, 1) : 1; };
        Message opening = {"request", action, packed({time_, scale(0), scale(1)})};
        for (std::string& field : instance_.values(time_)) opening.push_back(std::move(field));
        conversation_.send(opening);
        for (;;) {
            const Message message = conversation_.receive([&] { return rendering_ && host.effects->abort(instance_.effect); });
            const std::string& verb = message[0];
            if (verb == "error") throw Failure(message.at(1));
            if (verb == "done") {
                if (output_block_) image_->copy_from(output_block_, window_);
                return {message.begin() + 1, message.end()};
            }
            conversation_.give_back();
            output_block_ = nullptr;
            if (verb != "release") conversation_.send(answer(message));
        }
    }

private:
    Message answer(const Message& question) {
        const std::string& verb = question[0];
        if (verb == "copy") return copy();
        image_.reset();
        if (verb == "output" && rendering_) return output();
        if (verb == "clip") return clip(question.at(1));
        if (verb == "regions") return regions(question.at(1), unpacked(question.at(2)));
        if (verb == "sample") return sample(question.at(1), unpacked(question.at(2)));
        if (verb == "fetch") return fetch(question.at(1), unpacked(question.at(2)).at(0));
        throw std::out_of_range("question");
    }

    Message clip(const std::string& name) const {
        Properties clip;
        if (!instance_.clip(name, &clip) || !clip.integer(kOfxImageClipPropConnected)) return {"answer"};
        return {"answer", packed({clip.number(kOfxImageEffectPropFrameRange, 0), clip.number(kOfxImageEffectPropFrameRange, 1),
                                             clip.number(kOfxImagePropPixelAspectRatio, 0, 1)})};
    }

    OfxImageClipHandle input(const std::string& name) const {
        const OfxImageClipHandle handle = instance_.clip(name);
        if (!handle) throw std::out_of_range("clip");
        return handle;
    }

    Message regions(const std::string& name, const std::vector<double>& times) const {
        std::vector<double> corners;
        for (const double time : times) {
            OfxRectD region = {};
            host.effects->clipGetRegionOfDefinition(input(name), time, &region);
            corners.insert(corners.end(), {region.x1, region.y1, region.x2, region.y2});
        }
        return {"answer", packed(corners)};
    }

    Message sample(const std::string& name, const std::vector<double>& run) const {
        const double first = run.at(0), step = run.at(1), count = run.at(2);
        if (!instance_.has_curve(name) || !(count >= 0 && count * sizeof(double) < LONGEST_MESSAGE)) throw std::out_of_range("sample");
        const OfxParamHandle parameter = instance_.parameter(name);
        std::vector<double> values(static_cast<std::size_t>(count));
        for (std::size_t index = 0; index < values.size(); ++index)
            if (host.parameters->paramGetValueAtTime(parameter, first + step * double(index), &values[index]) != kOfxStatOK)
                throw Failure("The host does not give the values of " + name + ".");
        return {"answer", packed(values)};
    }

    Message fetch(const std::string& name, double time) {
        OfxRectD region = {};
        const bool whole = host.effects->clipGetRegionOfDefinition(input(name), time, &region) == kOfxStatOK;
        image_ = Image::fetch(input(name), time, whole ? &region : nullptr);
        // A fetch that an abort cut short may hold anything.
        if (rendering_ && host.effects->abort(instance_.effect)) throw Aborted{};
        if (!image_) return {"answer"};
        return {"answer", corners_of(image_->bounds()), packed({double(image_->channels())}), image_->type(), image_->digest()};
    }

    Message copy() {
        if (!image_) throw std::out_of_range("copy");
        const Block& block = conversation_.borrow(image_->bytes(image_->bounds()));
        image_->copy_to(block.data);
        return {"answer", place_of(block)};
    }

    Message output() {
        image_ = Image::fetch(input(kOfxImageEffectOutputClipName), time_, nullptr);
        if (host.effects->abort(instance_.effect)) throw Aborted{};
        if (!image_) throw Failure("The host gave Twinshutter no image to render into.");
        window_ = intersection(arguments_.rectangle(kOfxImageEffectPropRenderWindow), image_->bounds());
        const Block& block = conversation_.borrow(image_->bytes(window_));
        output_block_ = block.data;
        return {"answer", corners_of(window_), packed({double(image_->channels())}), image_->type(),
                corners_of(image_->region_of_definition()), place_of(block)};
    }

    static std::string place_of(const Block& block) { return packed({double(block.offset), double(block.size)}); }

    Instance& instance_;
    const Properties arguments_;
    const bool rendering_;
    const double time_;
    Conversation conversation_;
    std::unique_ptr<Image> image_;  // the last that was fetched
    const char* output_block_ = nullptr;
    OfxRectI window_ = {};
};

}  // namespace

Message request(Instance& instance, const std::string& action, Properties arguments) {
    return Request(instance, arguments, action == "render").run(action);
}
